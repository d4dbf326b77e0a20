import { approvalsProjection } from '../../../dist/projections/approvals/projection';
import { callsProjection } from '../../../dist/projections/calls/projection';
import { devicesProjection } from '../../../dist/projections/devices/projection';
import { issuedProjection } from '../../../dist/projections/issued/projection';
import { presenceProjection } from '../../../dist/projections/presence/projection';
import { runsProjection } from '../../../dist/projections/runs/projection';
import { scopesProjection } from '../../../dist/projections/scopes/projection';

const PROJECTIONS = {
  approvals: approvalsProjection,
  calls: callsProjection,
  devices: devicesProjection,
  issued: issuedProjection,
  presence: presenceProjection,
  runs: runsProjection,
  scopes: scopesProjection,
};

/** Folds the product's own projections into maps. */
export class Tables {
  /** Maps each table's name to its groups of rows, in the order in which they appeared. */
  private readonly tables: Map<string, Map<string, object[]>>;

  constructor(names = Object.keys(PROJECTIONS)) {
    this.tables = new Map(names.map((name) => [name, new Map()]));
  }

  project(envelope) {
    for (const [name, groups] of this.tables) {
      const changes = PROJECTIONS[name].changeFor(envelope);
      if (!changes) continue;
      for (const { group, apply } of Array.isArray(changes) ? changes : [changes]) {
        const rows = apply(groups.get(group) ?? []);
        if (rows.length > 0) groups.set(group, rows);
        else groups.delete(group);
      }
    }
  }

  where(name, fits = (_row) => true) {
    const found = [];
    for (const rows of this.tables.get(name).values())
      for (const row of rows) if (fits(row)) found.push(row);
    return found;
  }

  row(name, id) {
    return this.where(name, (row) => row.id === id)[0];
  }
}
