export * from './access.module';
export * from './grants';
export * from './inspection';
