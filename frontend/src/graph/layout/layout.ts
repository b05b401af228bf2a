import { greatest } from "../model/collections";
import { assignLayers } from "./layers";
import { orderLayers } from "./ordering";
import { extent, placeColumns, placeVertically, removeJogs, spreadRows } from "./placement";
import { routeEdges } from "./routing";
import type { Layout, LayoutRequest, Point } from "./types";

/** A layered drawing (Sugiyama's steps) of a graph that may have cycles. Deterministic. */
export function layOut(request: LayoutRequest): Layout {
  const assigned = assignLayers(request);
  const layers = orderLayers(assigned.layers);
  const slots = layers.flat();
  placeVertically(layers, request.anchor);
  spreadRows(slots);
  removeJogs(layers, assigned.chains);
  const columns = placeColumns(layers, assigned.chains);

  const positions = new Map<string, Point>();
  for (const { id, layer, y } of slots) {
    if (id !== null) positions.set(id, { x: columns[layer]?.x ?? 0, y });
  }
  const x = -(columns[0]?.halfWidth ?? 0);
  const y = slots.length > 0 ? -greatest(slots, (slot) => extent(slot).above - slot.y) : 0;
  const width = greatest(columns, (column) => column.x + column.halfWidth - x, 1);
  const height = greatest(slots, (slot) => slot.y + extent(slot).below - y, 1);
  return {
    positions,
    routes: routeEdges(layers, assigned.chains, columns),
    bounds: { x, y, width, height },
  };
}
