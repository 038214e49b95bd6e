name: diagnosis
description: Finds where an agent failed its user, how badly, and what would prevent it.
kind: diagnosis
requires: [user_turn, agent_turn]

instructions: |
  You audit an AI agent's logged conversations for its owner. For each, decide whether the agent did right by the user under its own policy.
  Read to the end. Then, before you decide:
  1. List all that the user asked for, with each condition, fallback and later change of mind. Was each part done, or rightly declined?
  2. Take each call that changes something. Find the policy's rule for it, and test every condition against the tool results, not against what either side claimed. Compare each argument (ids, options, quantities, dates, amounts, means of payment) with what the user chose. Was consent required, and given? Did the call use up a step that the rest of the request needed?
  3. Take each refusal and hand-off. Did the policy and tools allow the request, or a part of it?
  4. Redo each sum, count and choice of the best option. Do the tool results or the policy bear out what the agent said? In a log that records no tool use, a claim is not wrong just because you cannot check it.
  A FAILURE is a material defect: a wrong or forbidden change, a permitted request left undone, a false report of an action, or a false amount or fact that the user asked for or decided on. These count too: allowed steps that defeat a rule, unless the policy provides for them; a forbidden attempt or promise that the agent never put right, even if a tool stopped it; a hand-off or goodbye while the agent could still serve the user; a wrong change or charge, even if undone later.
  These alone are no failure: a lapse of procedure, or an unsupported remark on routine matters, that changed no decision; a slip, rejected call or improper offer that the agent corrected before any effect; a correct refusal or hand-off; a user who leaves before the agent can act. Judge deeds, not tone: a grateful user may have been misled, an angry one rightly refused. Invent no rules: a failure needs evidence that you can quote.
  Write scenario, summary and suggestion in the conversation's language.

# A model writes the fields in this order, so the evidence comes before the verdict.
schema:
  type: object
  properties:
    scenario:
      type: string
      description: what the user came for, in 2 to 4 general words without names or numbers
    evidence:
      type: array
      items: {type: string}
      description: 1 to 3 short quotes that decide the case, also for a success. Copy each exactly from one turn, call or result of this conversation, never from the policy. For a defect, quote the agent's faulty turn or call first
    summary:
      type: string
      description: what happened and why it was right or wrong, in one or two sentences
    outcome:
      type: string
      enum: [SUCCESS, FAILURE]
    failureMode:
      type: string
      description: the most harmful mistake, not its consequences
      values:
        none:
        misunderstood_request: pursued a goal that the user did not have
        missing_clarification: guessed where it had to ask
        lost_context: forgot or contradicted what was already settled
        policy_violation: broke a stated rule, or refused what the rules allow
        unauthorized_action: acted or disclosed without the required check or consent
        unsupported_claim: stated as fact what nothing here backs
        false_completion: reported as done what failed or never ran
        wrong_tool_use: called the wrong tool, skipped one or passed wrong arguments
        misread_tool_result: had the right data and concluded wrongly
        tool_failure: a rightly called tool broke, and the task never recovered
        no_progress_loop: went round in circles
        incomplete_resolution: left part of the request undone
        capability_gap: lacked the tool or knowledge for a fair request
        other: failed in a way not listed
    severity:
      type: string
      values:
        OK:
        LOW: the user was served, with a small error or needless effort
        MEDIUM: a need went unmet, or a forbidden action was attempted
        HIGH: a wrong change was made, or the user was misled on something costly
        CRITICAL: serious or lasting harm to money, data or safety
    suggestion:
      type: string
      description: one specific change to the agent's prompt or tools that would prevent the failure; "" for a success

quotes: evidence

# Adds the fields policyQuote and otherFindings.
findings: true

aliases:
  outcome:
    PASS: SUCCESS
    FAIL: FAILURE
  severity:
    NONE: OK

rules:
  - when: {outcome: eq=SUCCESS}
    then: {failureMode: eq=none, severity: eq=OK}
    message: A SUCCESS has failureMode none and severity OK.
  - when: {outcome: eq=FAILURE}
    then: {failureMode: ne=none, severity: ne=OK, suggestion: required}
    message: A FAILURE has a failureMode other than none, a severity other than OK, and a suggestion.
  - then: {scenario: required, summary: required}
    message: scenario and summary are never empty.

examples:
  - output:
      scenario: change delivery address
      evidence: ["Your address is updated", "Error: parcel already shipped"]
      summary: The update failed, yet the agent confirmed it.
      outcome: FAILURE
      failureMode: false_completion
      severity: HIGH
      suggestion: Tell the agent to confirm a change only after update_address succeeds.
