import { Injectable } from '@nestjs/common';
import { Eraser, type ChainedEvent } from '#libs/eventing';
import { ArtifactErasure } from '#libs/features/ports';
import { Transcripts } from '#libs/sessions';
import { memories } from './memory';
import { MemoryIndex } from './ports';

/** Release 0.1 made an artifact of a search result that did not fit a prompt. This erases it with the memory. */
@Injectable()
export class SearchResultEraser {
  constructor(
    private readonly index: MemoryIndex,
    private readonly transcripts: Transcripts,
    private readonly artifacts: ArtifactErasure,
    eraser: Eraser,
  ) {
    eraser.addCleanup((tombstone) => this.eraseAfter(tombstone));
  }

  private async eraseAfter(tombstone: ChainedEvent): Promise<void> {
    const memoryId = memories.events.read(tombstone)?.data.memoryId;
    if (!memoryId) return;
    for (const sessionId of await this.index.sessionsKeeping(memoryId)) {
      const callIds = new Set<string>();
      for await (const { type, data } of this.transcripts.read(sessionId)) {
        if (type === 'tool.settled' && data.memoryIds?.includes(memoryId)) callIds.add(data.callId);
        if (type === 'run.text_kept' && callIds.has(data.sourceId))
          await this.artifacts.erase(data.artifact.id, tombstone.id);
      }
    }
  }
}
