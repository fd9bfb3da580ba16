steps:
  - { type: field-zip, first: item, second: cost, into: line }
  - { type: unroll, field: line, into: ., keep_parent_fields: [order] }
