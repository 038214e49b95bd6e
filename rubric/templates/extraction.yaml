# An extraction rubric turns each text or conversation into one row of your own schema.
kind: extraction

instructions: |
  Each text is an invoice. Extract its figures as they are written.
  Where the text is silent, give null. Never guess.

# JSON Schema. Every field must be given, and only those with "null" in their type may be null.
schema:
  type: object
  properties:
    supplier:
      type: string
      minLength: 1
      description: who sent the invoice
    currency:
      type: [string, "null"]
      enum: [EUR, USD, CNY]
    total:
      type: [number, "null"]
      minimum: 0
      figure: amount # adds totalQuote, and checks the number against it
      description: the amount due, tax included
    tax:
      type: [number, "null"]
      minimum: 0

# Other spellings of a field's values.
aliases:
  currency:
    RMB: CNY

# Checks across fields. A row that fails one is sent back with the message.
rules:
  - then: {tax: ltefield=total}
    message: tax is never more than total.

# Shown to the model. Each must pass the schema and the rules.
examples:
  - input: "Harbour Print Ltd. Flyers EUR 100.00, VAT 19.00, due 119.00"
    output: {supplier: Harbour Print Ltd., currency: EUR, total: 119, tax: 19, totalQuote: due 119.00}

# Patterns for the raw output of a row that stays FAILED. Their values are shown as unverified.
salvage:
  total: '"total"\s*:\s*"?([\d.]+)'
