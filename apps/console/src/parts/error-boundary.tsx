import { Component, type PropsWithChildren, type ReactNode } from 'react';
import { CenteredPage } from './page';
import { Problem } from './states';

export class ErrorBoundary extends Component<PropsWithChildren, { error?: Error }> {
  override state: { error?: Error } = {};

  static getDerivedStateFromError(error: Error): { error: Error } {
    return { error };
  }

  override render(): ReactNode {
    if (!this.state.error) return this.props.children;
    return (
      <CenteredPage title="The console has stopped">
        <Problem error={this.state.error} />
        <button onClick={() => location.reload()}>Reload</button>
      </CenteredPage>
    );
  }
}
