const precedes = (a, b) => a.at < b.at || (a.at === b.at && a.order < b.order);

/** This binary heap gives out tasks by their time, and by their order if the times are equal. */
export class TaskQueue {
  private readonly heap = [];

  add(task) {
    const { heap } = this;
    let place = heap.length;
    while (place > 0) {
      const parent = (place - 1) >> 1;
      if (!precedes(task, heap[parent])) break;
      heap[place] = heap[parent];
      place = parent;
    }
    heap[place] = task;
  }

  take() {
    const { heap } = this;
    const first = heap[0];
    const last = heap.pop();
    if (heap.length === 0) return first;
    let place = 0;
    for (let child = 1; child < heap.length; child = 2 * place + 1) {
      if (child + 1 < heap.length && precedes(heap[child + 1], heap[child])) child += 1;
      if (!precedes(heap[child], last)) break;
      heap[place] = heap[child];
      place = child;
    }
    heap[place] = last;
    return first;
  }
}
