import {
  Mistake,
  kindOf,
  synchronous,
  update as uncheckedUpdate,
  type Change,
  type Identified,
} from '#libs/eventing/projections/pure';

/** Changes these fields of the row with this id. It changes nothing if there is no such row. */
export function update<Row extends Identified>(
  id: string,
  fields: Partial<Row> | ((row: Row) => Partial<Row>),
): Change<Row> {
  if (typeof fields !== 'function') return uncheckedUpdate(id, checked(fields));
  return uncheckedUpdate<Row>(id, (row) => checked(synchronous(fields(row))));
}

/** No compiler need have seen the caller, and spreading anything but an object changes nothing. */
function checked<Fields>(fields: Fields): Fields {
  if (typeof fields === 'object' && fields !== null && !Array.isArray(fields)) return fields;
  throw new Mistake(
    `update needs an object of fields, or a function such as (row) => ({ ... }), but it got ${kindOf(fields)}.`,
  );
}
