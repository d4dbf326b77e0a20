const ofFile = [];
let ofTest;

async function runAll(steps) {
  for (const step of steps.splice(0).reverse()) await step();
}

/** Undoes what a test set up when the test ends, and what `beforeAll` set up when the file does. */
export const cleanUp = {
  add: (step) => void (ofTest ?? ofFile).push(step),
  /** Like `add`, for what is set up later but should last as long as what is set up now. */
  sameScope() {
    const steps = ofTest ?? ofFile;
    return (step) => void steps.push(step);
  },
  enterTest: () => void (ofTest = []),
  leaveTest: () => runAll(ofTest ?? []).finally(() => (ofTest = undefined)),
  leaveFile: () => runAll(ofFile),
};
