export * from './approvals';
export * from './calls';
export * from './claims';
export * from './endings';
export * from './questions';
export * from './steps';
export * from './submissions';
export * from './suspensions';
