import { select, type Selection } from "d3-selection";
import { zoom, zoomIdentity, zoomTransform } from "d3-zoom";
import type { Box, Point } from "../layout/types";

const MARGIN = 28;
const LARGEST_FIT = 1.25;
/** Below this, captions cannot be read, and a part of the picture is of more use than all of it. */
const SMALLEST_LEGIBLE = 0.66;
const READING_SCALE = 0.9;

/** Zoom and pan. It moves the scene directly, so React draws nothing while the user drags. */
export class Camera {
  /** True once the user has moved the view, which is then no longer ours to refit. */
  moved = false;
  private readonly behaviour = zoom<SVGSVGElement, unknown>()
    .scaleExtent([0.005, 3])
    .clickDistance(4);
  private readonly surface: Selection<SVGSVGElement, unknown, null, undefined>;

  constructor(
    private readonly svg: SVGSVGElement,
    scene: SVGGElement,
  ) {
    this.surface = select(svg);
    this.behaviour.on("zoom", (event: { sourceEvent: unknown }) => {
      const transform = zoomTransform(svg);
      scene.setAttribute("transform", transform.toString());
      svg.toggleAttribute("data-far", transform.k < 0.35);
      if (event.sourceEvent) this.moved = true;
    });
    this.surface.call(this.behaviour).on("dblclick.zoom", null);
  }

  dispose(): void {
    this.surface.on(".zoom", null);
  }

  zoomBy(factor: number): void {
    this.behaviour.scaleBy(this.surface, factor);
    this.moved = true;
  }

  fit(bounds: Box): void {
    this.show(
      { x: bounds.x + bounds.width / 2, y: bounds.y + bounds.height / 2 },
      this.scaleToFit(bounds),
    );
  }

  /** Shows the whole picture if it stays legible, or else as much as fits around `focus`. */
  frame(bounds: Box, focus: Point | undefined): void {
    this.moved = false;
    if (!focus || this.scaleToFit(bounds) >= SMALLEST_LEGIBLE) {
      this.fit(bounds);
      return;
    }
    const centre = (wish: number, from: number, size: number, room: number) => {
      const half = (room / 2 - MARGIN) / READING_SCALE;
      return size < 2 * half
        ? from + size / 2
        : Math.min(Math.max(wish, from + half), from + size - half);
    };
    const x = centre(focus.x, bounds.x, bounds.width, this.svg.clientWidth);
    const y = centre(focus.y, bounds.y, bounds.height, this.svg.clientHeight);
    this.show({ x, y }, READING_SCALE);
  }

  /** Pans just far enough to bring the point well into view. */
  reveal(point: Point): void {
    const transform = zoomTransform(this.svg);
    const [x, y] = transform.apply([point.x, point.y]);
    const shift = (at: number, room: number, inset: number) =>
      (Math.min(Math.max(at, inset), room - inset) - at) / transform.k;
    this.behaviour.translateBy(
      this.surface,
      shift(x, this.svg.clientWidth, 70),
      shift(y, this.svg.clientHeight, 60),
    );
  }

  private scaleToFit({ width, height }: Box): number {
    const room = (size: number) => Math.max(size - 2 * MARGIN, 1);
    return Math.min(
      room(this.svg.clientWidth) / width,
      room(this.svg.clientHeight) / height,
      LARGEST_FIT,
    );
  }

  private show(centre: Point, scale: number): void {
    const middle = zoomIdentity.translate(this.svg.clientWidth / 2, this.svg.clientHeight / 2);
    this.behaviour.transform(this.surface, middle.scale(scale).translate(-centre.x, -centre.y));
  }
}
