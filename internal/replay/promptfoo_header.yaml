# Run: promptfoo eval -c FILE
# With another system prompt: promptfoo eval -c FILE --var systemPrompt=file://prompt.txt
description: Regression tests exported by checkup
providers:
  - id: "openai:chat:{{ env.CHECKUP_AGENT_MODEL }}"
    config:
      apiBaseUrl: "{{ env.CHECKUP_AGENT_BASE_URL }}"
      apiKeyEnvar: CHECKUP_AGENT_API_KEY
      apiKeyRequired: false
      useDefaultApiKey: false
prompts:
  - |
    [{% if systemPrompt %}{"role": "system", "content": {{ systemPrompt | dump }} },
    {% elif loggedPrompt %}{"role": "system", "content": {{ loggedPrompt }} },
    {% endif %}{{ turns }}]
defaultTest:
  options:
    provider: "openai:chat:{{ env.OPENAI_MODEL }}"
tests:
