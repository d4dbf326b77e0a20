export * from './access.module';
export * from './grants';
