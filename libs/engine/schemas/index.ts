export * from './checker';
export { argumentsProblem, schemaProblem } from './checks';
