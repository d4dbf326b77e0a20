export interface Sql {
  query<Row extends object = never>(text: string, values?: readonly unknown[]): Promise<Row[]>;
}
