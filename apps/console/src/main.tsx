import '@fontsource-variable/inter/wght.css';
import './theme.css';
import './parts/parts.css';
import { createRoot } from 'react-dom/client';
import { App } from './account/app';
import { takeInvitation } from './account/server';
import { ErrorBoundary } from './parts/error-boundary';
import { startServiceWorker } from './workers';

const invitation = takeInvitation();
const root = document.getElementById('root');
if (!root) throw new Error('The page has no root.');

createRoot(root).render(
  <ErrorBoundary>
    <App invitation={invitation} />
  </ErrorBoundary>,
);
startServiceWorker();
