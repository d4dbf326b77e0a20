import { keepPreviousData } from '@tanstack/react-query';
import { Brain, FileText, Plus, Trash2 } from 'lucide-react';
import { useDeferredValue, type ReactNode } from 'react';
import type { Schemas } from 'throughline/client';
import { DialogButton } from '../parts/dialog';
import { useKeptState } from '../parts/kept-state';
import { Trust } from '../parts/origin';
import { useList, usePages } from '../parts/queries';
import { Empty, List } from '../parts/states';
import { visible } from '../parts/visible';
import { AddMemory } from './add-memory';
import { Document } from './document';
import { Forget } from './forget';
import { Source } from './source';

export function Memory(): ReactNode {
  const [typed, setTyped] = useKeptState('memory search', '');
  const query = useDeferredValue(typed.trim());
  return (
    <>
      <div className="row">
        <input
          type="search"
          aria-label="Search by keyword"
          placeholder="Search by keyword"
          maxLength={2000}
          value={typed}
          onChange={({ target }) => setTyped(target.value)}
        />
        <DialogButton needs="knowledge.write" dialog={<AddMemory />}>
          <Plus /> Add
        </DialogButton>
      </div>
      {query ? <SearchResults query={query} /> : <AllMemories />}
    </>
  );
}

function AllMemories(): ReactNode {
  const all = usePages('/v1/memories');
  return (
    <List
      query={all}
      empty={
        <Empty title="Nothing is remembered yet" Icon={Brain}>
          Ask the assistant to remember something, or add a note or a document.
        </Empty>
      }
    >
      {(item) => <Card key={item.id} item={item} />}
    </List>
  );
}

function SearchResults({ query }: { query: string }): ReactNode {
  const found = useList('/v1/memories/search', {
    query: { query },
    limit: 20,
    placeholderData: keepPreviousData,
  });
  return (
    <List
      query={found}
      empty={
        <Empty title="No memory contains these words">
          The search finds words in any form, but not their synonyms. Try other words.
        </Empty>
      }
    >
      {(item, n) => <Card key={`${item.id} ${n}`} item={item} />}
    </List>
  );
}

function Card({ item }: { item: Schemas['Memory'] | Schemas['Passage'] }): ReactNode {
  const { title, text, trust } = item;
  const isDocumentStart = 'length' in item && title !== null;
  return (
    <article className="card stack">
      {title !== null && (
        <h2 className="row">
          <FileText className="muted" />
          <bdi>{visible(title)}</bdi>
          {'line' in item && <small>line {item.line}</small>}
          {item.extractedFrom && <small>extracted from {item.extractedFrom}</small>}
        </h2>
      )}
      {item.extractedFrom === 'Windows-1252' && (
        <small>If its letters look wrong, save the file as UTF-8 and add it again.</small>
      )}
      <p className={isDocumentStart ? 'clamped' : 'verbatim'} dir="auto">
        {text}
      </p>
      <div className="row">
        <div className="grow">
          <Source of={item} />
        </div>
        {trust !== 'USER' && trust !== 'INTERNAL_TOOL' && <Trust of={trust} />}
        {title !== null && <DialogButton dialog={<Document item={item} />}>Open</DialogButton>}
        <DialogButton
          needs="knowledge.write"
          className="icon"
          aria-label="Forget"
          title="Forget"
          dialog={<Forget item={item} />}
        >
          <Trash2 />
        </DialogButton>
      </div>
    </article>
  );
}
