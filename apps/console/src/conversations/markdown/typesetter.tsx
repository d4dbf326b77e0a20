// Unlike the package's main style sheet, this one does not limit the font to Latin letters.
import '@fontsource/stix-two-math/latin-400.css';
import 'temml/dist/Temml-Local.css';
import './typesetter.css';
import { useLayoutEffect, useRef, type ReactNode } from 'react';
import temml from 'temml';

export interface FormulaProps {
  readonly tex: string;
  readonly isBlock: boolean;
}

/** Temml would give these an id, a link, a style attribute or an image, which a reply may not have. */
const SUBSTITUTES = {
  '\\label': '\\@firstoftwo{}{#1}',
  '\\ref': '\\text{#1}',
  '\\eqref': '\\text{(#1)}',
  '\\pmb': '\\boldsymbol{#1}',
  '\\sideset': '{}#1{#3}#2',
  '\\cancelto': '\\overset{#1}{\\cancel{#2}}',
};

/** Temml builds MathML node by node, so no text is ever parsed as markup. */
export default function Typeset({ tex, isBlock }: FormulaProps): ReactNode {
  const holder = useRef<HTMLSpanElement>(null);
  useLayoutEffect(() => {
    if (!holder.current) return;
    try {
      temml.render(tex, holder.current, {
        displayMode: isBlock,
        wrap: 'tex',
        throwOnError: true,
        maxSize: [10, 100],
        // A formula's own definitions are written into this object.
        macros: { ...SUBSTITUTES },
      });
    } catch {
      const source = Object.assign(document.createElement('code'), { textContent: tex });
      holder.current.replaceChildren(source);
    }
  }, [tex, isBlock]);
  return <span ref={holder} />;
}
