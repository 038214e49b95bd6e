name: financials
description: Extracts revenue, net profit, gross margin and R&D ratio from Chinese or English report text.
kind: extraction

instructions: |
  Each conversation holds text from a company's financial report, in Chinese or English, often untidy. Extract four figures for the company as a whole and for the latest period that the text reports. Ignore earlier periods, single segments, forecasts and growth rates (同比, 环比).
  Give amounts in plain units of the report's own currency: 千元 or thousand is 1000, 万元 is 10000, 百万元 or million is 1000000, 亿元 is 100000000, billion is 1000000000, 万亿元 is 1000000000000. A unit in a table's heading (单位：百万元, "in millions") holds for all of its figures. A loss (亏损), or a figure in brackets, is negative.
  Give ratios as fractions between 0 and 1: 42.5% is 0.425. Where a ratio is not stated but both of its amounts are, divide them and round to 4 places. A ratio outside 0 to 1 is null.
  Where the text is silent, the figure is null. Never estimate, and never use what you know of the company.

schema:
  type: object
  properties:
    revenue:
      type: [number, "null"]
      minimum: 0
      figure: amount
      description: total revenue or net sales (营业收入, 营业总收入)
    netProfit:
      type: [number, "null"]
      figure: amount
      description: net profit or net income (净利润); the share of the parent's owners (归母净利润) if only that is given
    grossMargin:
      type: [number, "null"]
      minimum: 0
      maximum: 1
      figure: ratio
      description: gross profit over revenue (毛利率)
    rdRatio:
      type: [number, "null"]
      minimum: 0
      maximum: 1
      figure: ratio
      description: research and development spending over revenue (研发费用率, 研发投入占营业收入比例)
    currency:
      type: [string, "null"]
      pattern: ^[A-Z]{3}$
      figure: currency
      x-replaceable: true
      description: the ISO 4217 code of the amounts, such as CNY or USD
    period:
      type: [string, "null"]
      figure: period
      x-replaceable: true
      description: the period of the figures, such as 2025, 2025-H1, 2025-Q3 or FY2025

examples:
  - input: 2025年上半年实现营业收入12.5亿元，同比增长18%；净利润 86.4 百万元，毛利率为42.5%。
    output:
      {revenue: 1250000000, netProfit: 86400000, grossMargin: 0.425, rdRatio: null, currency: CNY, period: 2025-H1,
       revenueQuote: 营业收入12.5亿元, netProfitQuote: 净利润 86.4 百万元, grossMarginQuote: 毛利率为42.5%, rdRatioQuote: ""}
  - input: "(in $ thousands) FY25 / FY24. Net sales 48,000 / 41,300. R&D 7,200 / 6,900. Net income (loss) (3,150) / 420."
    output:
      {revenue: 48000000, netProfit: -3150000, grossMargin: null, rdRatio: 0.15, currency: USD, period: FY2025,
       revenueQuote: "Net sales 48,000", netProfitQuote: "Net income (loss) (3,150)", grossMarginQuote: "",
       rdRatioQuote: "R&D 7,200"}

# For a row that is FAILED even after its repair. The values are shown as unverified.
salvage:
  revenue: '"revenue"\s*:\s*"?(-?\d(?:[\d,.]*\d)?[^",}\n]*)'
  netProfit: '"netProfit"\s*:\s*"?(-?\d(?:[\d,.]*\d)?[^",}\n]*)'
  grossMargin: '"grossMargin"\s*:\s*"?(-?\d[^",}\n]*)'
  rdRatio: '"rdRatio"\s*:\s*"?(-?\d[^",}\n]*)'
