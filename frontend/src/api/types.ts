/** The app's names for the server's types. `npm run generate` rewrites schema.d.ts. */
import type { components, paths } from "./schema";

type Schemas = components["schemas"];

export type Graph = Schemas["Graph"];
export type GraphNode = Schemas["Node"];
export type GraphEdge = Schemas["Edge"];
export type Overview = Schemas["Overview"];
export type Lead = Schemas["Lead"];
export type Direction = Lead["direction"];
export type EventDocument = Schemas["EventPage"]["events"][number];
export type SourceRecord = Schemas["RecordText"];
export type Seal = Schemas["SealState"];
export type Verification = Schemas["Verification"];
export type ImportReport = Schemas["ImportReport"];
export type ImportOptions = NonNullable<paths["/api/v1/imports"]["post"]["parameters"]["query"]>;
export type Task = Schemas["TaskState"];
export type Session = Schemas["Session"];
export type Identity = Schemas["Identity"];
export type Role = Identity["role"];
export type Permission = Identity["permissions"][number];
export type User = Schemas["User"];
export type Invitation = Schemas["Invitation"];
export type ApiToken = Schemas["ApiToken"];
export type OidcSetup = Schemas["OidcSetup"];
export type Verdict = Verification["verdict"];
export type Host = Schemas["Host"];
export type HostDetail = Schemas["HostDetail"];
export type Challenge = Schemas["Challenge"];
export type Span = Schemas["Span"];
export type Alert = Schemas["Alert"];
export type AlertDetail = Schemas["AlertDetail"];
export type LedgerEntry = Schemas["LedgerEntry"];

export type { Schemas };
