export { telegram } from './telegram';
export { slack } from './slack';
export { email } from './email';
