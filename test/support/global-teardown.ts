export default function tearDown() {
  return globalThis.tearDown();
}
