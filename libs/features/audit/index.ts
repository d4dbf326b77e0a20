export * from './aggregates';
export * from './audit.module';
export { AuditedEraser } from './audited-eraser';
export type { Filter } from './filter';
export * from './handlers';
export * from './ports';
export { Sealer, sealKeyOf } from './sealer';
