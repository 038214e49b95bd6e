name: matching
kind: extraction
instructions: Replaced by the instructions for the scope.
schema:
  type: object
  properties:
    itemId: {type: string}
    definition: {type: string}
