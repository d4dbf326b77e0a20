import type { ToolView } from '#libs/contracts';
import { termsOf } from '#libs/platform/text';

/** A word in the name counts as much as this many in the description. */
const NAME_WEIGHT = 3;

/** Returns the tools that share a word with the query, best match first. A rare word counts for more. */
export function searchTools(tools: readonly ToolView[], query: string): ToolView[] {
  const indexed = tools.map((tool) => ({
    tool,
    name: wordsOf(tool.name),
    description: wordsOf(tool.description),
    score: 0,
  }));
  for (const word of wordsOf(query)) {
    const matches = indexed.filter(
      ({ name, description }) => name.has(word) || description.has(word),
    );
    const rarity = Math.log(1 + tools.length / matches.length);
    for (const match of matches) match.score += rarity * (match.name.has(word) ? NAME_WEIGHT : 1);
  }
  return indexed
    .filter(({ score }) => score > 0)
    .sort((a, b) => b.score - a.score)
    .map(({ tool }) => tool);
}

/** `listIssues`, `list_issues` and "list an issue" have the same two words in them. */
function wordsOf(text: string): Set<string> {
  const words = termsOf(text.replace(/(?<=[a-z])(?=[A-Z])/g, ' '));
  return new Set(words.map((word) => word.replace(/(?<=\w{3})s$/, '')));
}
