import pg from 'pg';
import { codeOf, messageOf, type Log } from '#libs/platform/logging';
import { Connector } from './connector';
import { Notifications } from './notifications';
import type { Sql } from './sql';

export type { Sql };

/** The database could not be reached or stopped answering. A write may or may not have happened. */
export class DatabaseUnavailable extends Error {
  constructor(cause: unknown) {
    super(`PostgreSQL is unavailable: ${messageOf(cause)}`, { cause });
  }
}

/** These SQLSTATE classes blame the connection, resources or a shutdown, and not the statement. */
const OUTAGE_STATES = /^(08|53|57|58|25006)/;

export class Database implements Sql {
  readonly connector: Connector;
  readonly notifications: Notifications;

  /** The URL is read as libpq reads it, and `variables` fill in what it leaves out. */
  constructor(url: string, log: Log, variables: NodeJS.ProcessEnv = process.env) {
    this.connector = new Connector(url, variables);
    this.notifications = new Notifications(this.connector, this, log);
  }

  query<Row extends object = never>(text: string, values?: readonly unknown[]): Promise<Row[]> {
    return this.withConnection((sql) => sql.query<Row>(text, values));
  }

  transaction<T>(work: (sql: Sql) => Promise<T>): Promise<T> {
    return this.withConnection(async (sql) => {
      // The timeout frees the locks of a node that froze or vanished inside its transaction.
      await sql.query(`begin; set local idle_in_transaction_session_timeout = '5s'`);
      try {
        const result = await work(sql);
        await sql.query('commit');
        return result;
      } catch (error) {
        if (!(error instanceof DatabaseUnavailable)) await sql.query('rollback');
        throw error;
      }
    });
  }

  async close(): Promise<void> {
    await this.notifications.close();
    await this.connector.close();
  }

  /** Lends one connection to work that needs temporary tables, or manages its own transaction. */
  async withConnection<T>(work: (sql: Sql) => Promise<T>): Promise<T> {
    const client = await this.connector.pooled().catch((error: unknown) => {
      throw new DatabaseUnavailable(error);
    });
    try {
      const result = await work(sqlOn(client));
      client.release();
      return result;
    } catch (error) {
      client.release(error instanceof DatabaseUnavailable);
      throw error;
    }
  }
}

export async function tableExists(sql: Sql, name: string): Promise<boolean> {
  return (await sql.query('select where to_regclass($1) is not null', [name])).length > 0;
}

function sqlOn(client: pg.PoolClient): Sql {
  return {
    async query<Row extends object>(text: string, values: readonly unknown[] = []) {
      try {
        return (await client.query<Row>(text, [...values])).rows;
      } catch (error) {
        const refused =
          error instanceof pg.DatabaseError && !OUTAGE_STATES.test(codeOf(error) ?? '');
        throw refused ? error : new DatabaseUnavailable(error);
      }
    },
  };
}
