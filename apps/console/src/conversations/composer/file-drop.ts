import { useEffect, useEffectEvent, useState } from 'react';

/** Takes files that are dropped anywhere on the page, and returns whether some are held over it. */
export function useFileDrop(isEnabled: boolean, onFiles: (files: File[]) => void): boolean {
  const [isOver, setOver] = useState(false);
  const onDrag = useEffectEvent((event: DragEvent) => {
    if (!event.dataTransfer?.types.includes('Files')) return;
    event.preventDefault();
    setOver(event.type === 'dragover');
    if (event.type === 'drop') onFiles([...event.dataTransfer.files]);
  });
  useEffect(() => {
    if (!isEnabled) return undefined;
    const controller = new AbortController();
    for (const type of ['dragover', 'dragleave', 'drop'] as const)
      addEventListener(type, (event) => onDrag(event), { signal: controller.signal });
    return () => controller.abort();
  }, [isEnabled]);
  return isOver;
}

/** Office programs copy a picture of the selection beside its text. The text is what was meant. */
export function filesIn({ files, types }: DataTransfer): File[] {
  return types.includes('text/html') && types.includes('text/plain') ? [] : [...files];
}
