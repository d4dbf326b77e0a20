import { useEffect, useSyncExternalStore } from 'react';

/** Holds state for `useSyncExternalStore`. React sees at most one change a frame. */
export class Store<State> {
  private readonly listeners = new Set<() => void>();
  private drawn: State;
  private isDue = false;

  constructor(protected state: State) {
    this.drawn = state;
  }

  readonly read = (): State => this.drawn;

  readonly subscribe = (listener: () => void): (() => void) => {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  };

  update(change: Partial<State>): void {
    this.state = { ...this.state, ...change };
    if (this.isDue) return;
    this.isDue = true;
    requestAnimationFrame(() => {
      this.isDue = false;
      this.drawn = this.state;
      for (const listener of this.listeners) listener();
    });
  }
}

interface Follower<State> extends Pick<Store<State>, 'read' | 'subscribe'> {
  follow(signal: AbortSignal): Promise<void>;
  update(change: { error: Error | null }): void;
}

/** Follows only while the tab is visible, because all tabs share six HTTP/1.1 connections. */
export function useFollower<State>(follower: Follower<State>): State {
  const isHidden = useSyncExternalStore(onVisibilityChange, () => document.hidden);
  useEffect(() => {
    if (isHidden) return undefined;
    const controller = new AbortController();
    follower.update({ error: null });
    follower.follow(controller.signal).catch((error: unknown) => {
      if (!controller.signal.aborted) follower.update({ error: error as Error });
    });
    return () => controller.abort();
  }, [follower, isHidden]);
  return useSyncExternalStore(follower.subscribe, follower.read);
}

export function onVisibilityChange(listener: () => void): () => void {
  document.addEventListener('visibilitychange', listener);
  return () => document.removeEventListener('visibilitychange', listener);
}
