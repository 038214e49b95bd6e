name: improvement
description: Summarises the cases of one root cause as one thing to fix.
kind: extraction

instructions: |
  You advise the owner of an AI agent. Each conversation holds a brief on one defect of the agent: its definition, and a few cases with summaries, quotes, broken rules and suggestions. The policy and tools that it uses are the agent's real system prompt and tool list. Write each defect up as one thing to fix.
  Go by what most of the cases have in common, not by the most striking one. Name the tool, rule or step concerned, and leave out customers' names and ids. Check the system prompt first: never propose a rule that it already has. If the agent breaks a rule that is there, say why it may be missed, and make it a concrete check at the right step, or have the tool enforce it. Call a cause likely unless the cases prove it. Give no counts or percentages, since the report adds the true ones.
  Write plain text, in the language of the summaries, and promptReplace in that of the system prompt.

schema:
  type: object
  properties:
    title:
      type: string
      description: what the agent does wrong, in at most 12 words
    cause:
      type: string
      description: the likely reason, in one or two sentences
    fixLocation:
      type: string
      values:
        prompt: an edit of the system prompt would prevent it
        tool: a tool must be added, mended or made to enforce a rule
        model: the instructions are clear and the tools right, so only a stronger model or more reasoning would help
    fix:
      type: string
      description: one change that an engineer could make today, in up to three sentences
    promptFind:
      type: string
      description: for a prompt fix, the passage to replace, copied exactly from one line of the system prompt, where it occurs once; "" to append to the prompt, or for another fix
    promptReplace:
      type: string
      description: for a prompt fix, the whole text to stand in place of that passage; else ""

rules:
  - then: {title: [required, max=200], cause: required, fix: required}
    message: title, cause and fix are never empty, and the title has at most 200 characters.

examples:
  - output:
      title: Confirms address changes that the tool rejected
      cause: The prompt says to confirm each change but not to read the result, and update_address reports an error as ordinary text.
      fixLocation: prompt
      fix: Make the confirmation depend on the tool's result.
      promptFind: Confirm each change to the customer.
      promptReplace: Confirm a change to the customer only if the tool's result shows success; otherwise say what failed.
