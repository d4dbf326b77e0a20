import dockerfile from 'highlight.js/lib/languages/dockerfile';
import powershell from 'highlight.js/lib/languages/powershell';
import { common, createLowlight } from 'lowlight';
import type { ReactNode } from 'react';

const lowlight = createLowlight({ ...common, dockerfile, powershell });

type Nodes = ReturnType<typeof lowlight.highlight>['children'];

export default function Highlighted(props: { text: string; language: string }): ReactNode {
  const { text, language } = props;
  return lowlight.registered(language)
    ? spansOf(lowlight.highlight(language, text).children)
    : text;
}

function spansOf(nodes: Nodes): ReactNode {
  return nodes.map((node, n) =>
    node.type === 'element' ? (
      <span key={n} className={[node.properties.className].flat().join(' ')}>
        {spansOf(node.children)}
      </span>
    ) : (
      node.type === 'text' && node.value
    ),
  );
}
