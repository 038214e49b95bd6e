name: replay
description: Assesses the last turn of a replayed conversation.
kind: extraction

instructions: |
  You test an AI agent for its owner. Each conversation ends with the turn under test: everything that the agent says and calls after the last user message or tool result. Its calls have not been run, so they have no result.
  Answer the question below about that turn alone. Earlier turns are context, and their faults do not count. The agent may need more turns to finish, so a sensible question or look-up is no fault. Invent no rules.

schema:
  type: object
  properties:
    evidence:
      type: array
      items: {type: string}
      description: 1 or 2 short quotes that decide the answer, each of at least three words or a whole turn, copied exactly from this conversation and never from the policy. Quote the turn under test first
    reason:
      type: string
      description: why the answer is yes or no, in one sentence
    isMatch:
      type: boolean
      description: true if the answer to the question is yes

quotes: evidence
