version: "2"

run:
  build-tags: [e2e, soak]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

formatters:
  enable: [gofmt]

linters:
  default: standard
  enable:
    - bidichk
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - forbidigo
    - gocheckcompilerdirectives
    - gocritic
    - intrange
    - lll
    - misspell
    - nilnesserr
    - nolintlint
    - reassign
    - revive
    - unconvert
    - usestdlibvars
    - wastedassign

  exclusions:
    presets: [std-error-handling]
    rules:
      - {path: _test\.go, linters: [misspell]} # test inputs contain misspellings

  settings:
    forbidigo:
      forbid:
        - pattern: ^(t|b|f|tb)\.Skip(f|Now)?$
          msg: a test that cannot run must fail; one that needs more tools takes a build tag
    lll:
      line-length: 120
      tab-width: 4
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      rules:
        - name: error-naming
        - name: exported
          arguments: [disable-stuttering-check, disable-checks-on-methods]
        - name: indent-error-flow
        - name: package-comments
        - name: receiver-naming
        - name: superfluous-else

    depguard:
      rules:
        openai:
          files: ["!${config-path}/internal/llm/**"]
          deny: [{pkg: github.com/sashabaranov/go-openai, desc: only internal/llm talks to providers}]
        gocloud:
          files: ["!${config-path}/internal/source/objectstore/**"]
          deny: [{pkg: gocloud.dev, desc: only internal/source/objectstore reads buckets}]
        sql:
          files: ["!$test", "!${config-path}/{store,migrations,jobs}/**", "!${config-path}/internal/{bench,postgres,testutil}/**"]
          deny: [{pkg: github.com/jackc/pgx, desc: only store runs SQL}]

        # Each rule lists the packages of this module that one package may import. Tests are exempt.
        # The suffix $ makes an entry match one package and not its subpackages.
        status:
          files: ["!$test", "${config-path}/status/*.go"]
          list-mode: lax
          deny: &module [{pkg: github.com/checkup/checkup, desc: add it to this package's allow list}]
        config:
          files: ["!$test", "${config-path}/config/*.go"]
          list-mode: lax
          deny: *module
          allow:
            - &text github.com/checkup/checkup/internal/text$
        migrations:
          files: ["!$test", "${config-path}/migrations/*.go"]
          list-mode: lax
          deny: *module
        internal-backoff:
          files: ["!$test", "${config-path}/internal/backoff/*.go"]
          list-mode: lax
          deny: *module
        internal-text:
          files: ["!$test", "${config-path}/internal/text/*.go"]
          list-mode: lax
          deny: *module
        internal-demo:
          files: ["!$test", "${config-path}/internal/demo/*.go"]
          list-mode: lax
          deny: *module
          allow:
            - github.com/checkup/checkup/internal/domain$
        internal-domain:
          files: ["!$test", "${config-path}/internal/domain/*.go"]
          list-mode: lax
          deny: *module
          allow:
            - *text
            - &status github.com/checkup/checkup/status$
        normalize-latex:
          files: ["!$test", "${config-path}/normalize/latex/*.go"]
          list-mode: lax
          deny: *module
          allow:
            - &backoff github.com/checkup/checkup/internal/backoff$
            - &domain github.com/checkup/checkup/internal/domain$
            - *text
            - *status
        normalize:
          files: ["!$test", "${config-path}/normalize/*.go"]
          list-mode: lax
          deny: *module
          allow:
            - *backoff
            - *domain
            - *text
            - *status
            - github.com/checkup/checkup/normalize/latex$
        validate:
          files: ["!$test", "${config-path}/validate/*.go"]
          list-mode: lax
          deny: *module
          allow:
            - *backoff
            - *domain
            - *text
            - *status
            - github.com/checkup/checkup/internal/compactjson$
            - github.com/checkup/checkup/normalize$
        internal-stats:
          files: ["!$test", "${config-path}/internal/stats/*.go"]
          list-mode: lax
          deny: *module
          allow: [*backoff, *domain, *text, *status]
        internal-lifecycle:
          files: ["!$test", "${config-path}/internal/lifecycle/*.go"]
          list-mode: lax
          deny: *module
          allow:
            - *domain
            - github.com/checkup/checkup/internal/stats$
        internal-redact:
          files: ["!$test", "${config-path}/internal/redact/*.go"]
          list-mode: lax
          deny: *module
          allow:
            - *backoff
            - *domain
            - *text
            - *status
            - github.com/checkup/checkup/normalize$
        internal-compactjson:
          files: ["!$test", "${config-path}/internal/compactjson/*.go"]
          list-mode: lax
          deny: *module
          allow:
            - *domain
            - github.com/checkup/checkup/normalize$
        internal-prompt:
          files: ["!$test", "${config-path}/internal/prompt/*.go"]
          list-mode: lax
          deny: *module
          allow:
            - *backoff
            - *domain
            - *text
            - *status
            - github.com/checkup/checkup/internal/compactjson$
            - github.com/checkup/checkup/normalize$
        internal-search:
          files: ["!$test", "${config-path}/internal/search/*.go"]
          list-mode: lax
          deny: *module
          allow:
            - *domain
            - *text
            - github.com/checkup/checkup/internal/redact$
        internal-screen:
          files: ["!$test", "${config-path}/internal/screen/*.go"]
          list-mode: lax
          deny: *module
          allow:
            - *backoff
            - *domain
            - *text
            - *status
            - github.com/checkup/checkup/internal/prompt$
            - github.com/checkup/checkup/normalize$
            - github.com/checkup/checkup/validate$
        internal-alert:
          files: ["!$test", "${config-path}/internal/alert/*.go"]
          list-mode: lax
          deny: *module
          allow:
            - *backoff
            - *domain
            - *text
            - *status
            - github.com/checkup/checkup/config$
        internal-postgres:
          files: ["!$test", "${config-path}/internal/postgres/*.go"]
          list-mode: lax
          deny: *module
          allow: [*backoff, *domain, *text, *status]
        rubric:
          files: ["!$test", "${config-path}/rubric/*.go"]
          list-mode: lax
          deny: *module
          allow:
            - *backoff
            - *domain
            - *text
            - *status
            - github.com/checkup/checkup/internal/prompt$
            - github.com/checkup/checkup/normalize$
            - github.com/checkup/checkup/validate$
        internal-ratelimit:
          files: ["!$test", "${config-path}/internal/ratelimit/*.go"]
          list-mode: lax
          deny: *module
          allow: [*backoff, *domain, *text, *status]
        internal-llm:
          files: ["!$test", "${config-path}/internal/llm/*.go"]
          list-mode: lax
          deny: *module
          allow:
            - *backoff
            - *domain
            - *text
            - *status
            - github.com/checkup/checkup/internal/ratelimit$
            - github.com/checkup/checkup/internal/redact$
            - github.com/checkup/checkup/normalize$
        repair:
          files: ["!$test", "${config-path}/repair/*.go"]
          list-mode: lax
          deny: *module
          allow:
            - *backoff
            - *domain
            - *text
            - *status
            - github.com/checkup/checkup/internal/prompt$
            - github.com/checkup/checkup/rubric$
            - github.com/checkup/checkup/validate$
        internal-judge:
          files: ["!$test", "${config-path}/internal/judge/*.go"]
          list-mode: lax
          deny: *module
          allow:
            - *backoff
            - *domain
            - *text
            - *status
            - github.com/checkup/checkup/internal/llm$
            - github.com/checkup/checkup/internal/prompt$
            - github.com/checkup/checkup/internal/redact$
            - github.com/checkup/checkup/internal/screen$
            - github.com/checkup/checkup/repair$
            - github.com/checkup/checkup/rubric$
        internal-matching:
          files: ["!$test", "${config-path}/internal/matching/*.go"]
          list-mode: lax
          deny: *module
          allow:
            - *domain
            - *text
            - github.com/checkup/checkup/internal/judge$
            - github.com/checkup/checkup/internal/prompt$
            - github.com/checkup/checkup/rubric$
            - github.com/checkup/checkup/validate$
        internal-batchapi:
          files: ["!$test", "${config-path}/internal/batchapi/*.go"]
          list-mode: lax
          deny: *module
          allow:
            - *backoff
            - *domain
            - *text
            - github.com/checkup/checkup/internal/judge$
            - github.com/checkup/checkup/internal/llm$
            - github.com/checkup/checkup/internal/redact$
            - github.com/checkup/checkup/jobs/jobargs$
            - github.com/checkup/checkup/store$
        internal-calibration:
          files: ["!$test", "${config-path}/internal/calibration/*.go"]
          list-mode: lax
          deny: *module
          allow:
            - *domain
            - github.com/checkup/checkup/internal/judge$
            - github.com/checkup/checkup/internal/llm$
            - github.com/checkup/checkup/internal/prompt$
            - github.com/checkup/checkup/internal/redact$
            - github.com/checkup/checkup/internal/stats$
            - github.com/checkup/checkup/normalize$
            - github.com/checkup/checkup/rubric$
        internal-replay:
          files: ["!$test", "${config-path}/internal/replay/*.go"]
          list-mode: lax
          deny: *module
          allow:
            - *domain
            - *text
            - github.com/checkup/checkup/internal/judge$
            - github.com/checkup/checkup/internal/llm$
            - github.com/checkup/checkup/internal/redact$
            - github.com/checkup/checkup/internal/stats$
            - github.com/checkup/checkup/rubric$
        internal-ingest-record:
          files: ["!$test", "${config-path}/internal/ingest/record/*.go"]
          list-mode: lax
          deny: *module
          allow: [*backoff, *domain, *text, *status]
        internal-ingest-assemble:
          files: ["!$test", "${config-path}/internal/ingest/assemble/*.go"]
          list-mode: lax
          deny: *module
          allow:
            - *backoff
            - *domain
            - *text
            - *status
            - github.com/checkup/checkup/internal/ingest/record$
        internal-ingest-format:
          files: ["!$test", "${config-path}/internal/ingest/format/*.go"]
          list-mode: lax
          deny: *module
          allow:
            - *backoff
            - *domain
            - *text
            - *status
            - github.com/checkup/checkup/internal/ingest/assemble$
            - github.com/checkup/checkup/internal/ingest/record$
        internal-ingest:
          files: ["!$test", "${config-path}/internal/ingest/*.go"]
          list-mode: lax
          deny: *module
          allow:
            - *backoff
            - *domain
            - *text
            - *status
            - github.com/checkup/checkup/internal/ingest/assemble$
            - github.com/checkup/checkup/internal/ingest/format$
            - github.com/checkup/checkup/internal/ingest/record$
        internal-source:
          files: ["!$test", "${config-path}/internal/source/*.go"]
          list-mode: lax
          deny: *module
          allow:
            - *backoff
            - *domain
            - *text
            - *status
            - github.com/checkup/checkup/internal/ingest$
        internal-source-syncer:
          files: ["!$test", "${config-path}/internal/source/syncer/*.go"]
          list-mode: lax
          deny: *module
          allow:
            - *domain
            - *text
            - github.com/checkup/checkup/internal/importer$
            - github.com/checkup/checkup/internal/ingest$
            - github.com/checkup/checkup/internal/source
            - github.com/checkup/checkup/store$
        internal-source-tracing:
          files: ["!$test", "${config-path}/internal/source/tracing/*.go"]
          list-mode: lax
          deny: *module
          allow:
            - *backoff
            - *domain
            - github.com/checkup/checkup/internal/ingest$
            - github.com/checkup/checkup/internal/source$
        internal-source-langfuse:
          files: ["!$test", "${config-path}/internal/source/langfuse/*.go"]
          list-mode: lax
          deny: *module
          allow:
            - *domain
            - *text
            - github.com/checkup/checkup/internal/source/tracing$
        internal-source-langsmith:
          files: ["!$test", "${config-path}/internal/source/langsmith/*.go"]
          list-mode: lax
          deny: *module
          allow:
            - *domain
            - github.com/checkup/checkup/internal/source/tracing$
        internal-source-objectstore:
          files: ["!$test", "${config-path}/internal/source/objectstore/*.go"]
          list-mode: lax
          deny: *module
          allow:
            - *domain
            - *text
            - github.com/checkup/checkup/internal/ingest$
            - github.com/checkup/checkup/internal/source$
        internal-report:
          files: ["!$test", "${config-path}/internal/report/*.go"]
          list-mode: lax
          deny: *module
          allow:
            - *backoff
            - *domain
            - *text
            - *status
            - github.com/checkup/checkup/internal/redact$
            - github.com/checkup/checkup/internal/stats$
        internal-render:
          files: ["!$test", "${config-path}/internal/render/*.go"]
          list-mode: lax
          deny: *module
          allow:
            - *backoff
            - *domain
            - *text
            - *status
            - github.com/checkup/checkup/internal/search$
            - github.com/checkup/checkup/internal/report$
            - github.com/checkup/checkup/internal/stats$
        internal-render-pdf:
          files: ["!$test", "${config-path}/internal/render/pdf/*.go"]
          list-mode: lax
          deny: *module
          allow:
            - *backoff
            - *domain
            - *text
            - *status
            - github.com/checkup/checkup/internal/render$
            - github.com/checkup/checkup/internal/report$
            - github.com/checkup/checkup/internal/tex$
        internal-tex:
          files: ["!$test", "${config-path}/internal/tex/*.go"]
          list-mode: lax
          deny: *module
          allow:
            - *backoff
            - *domain
            - *text
            - *status
            - github.com/checkup/checkup/internal/redact$
            - github.com/checkup/checkup/normalize$
            - github.com/checkup/checkup/normalize/latex$
        jobs-jobargs:
          files: ["!$test", "${config-path}/jobs/jobargs/*.go"]
          list-mode: lax
          deny: *module
          allow: [*backoff, *domain, *text, *status]
        store-riverops:
          files: ["!$test", "${config-path}/store/riverops/*.go"]
          list-mode: lax
          deny: *module
          allow:
            - *backoff
            - *domain
            - *text
            - *status
            - github.com/checkup/checkup/jobs/jobargs$
            - github.com/checkup/checkup/store/pipelined$
        store-pipelined:
          files: ["!$test", "${config-path}/store/pipelined/*.go"]
          list-mode: lax
          deny: *module
        store:
          files: ["!$test", "${config-path}/store/*.go"]
          list-mode: lax
          deny: *module
          allow:
            - *backoff
            - *domain
            - *text
            - *status
            - github.com/checkup/checkup/internal/search$
            - github.com/checkup/checkup/jobs/jobargs$
            - github.com/checkup/checkup/migrations$
            - github.com/checkup/checkup/normalize$
            - github.com/checkup/checkup/store/pipelined$
            - github.com/checkup/checkup/store/riverops$
        internal-importer:
          files: ["!$test", "${config-path}/internal/importer/*.go"]
          list-mode: lax
          deny: *module
          allow:
            - *backoff
            - *domain
            - *text
            - *status
            - github.com/checkup/checkup/internal/ingest$
            - github.com/checkup/checkup/internal/screen$
            - github.com/checkup/checkup/store$
        internal-analysis:
          files: ["!$test", "${config-path}/internal/analysis/*.go"]
          list-mode: lax
          deny: *module
          allow:
            - *backoff
            - *domain
            - *text
            - *status
            - github.com/checkup/checkup/internal/search$
            - github.com/checkup/checkup/internal/stats$
            - github.com/checkup/checkup/internal/lifecycle$
            - github.com/checkup/checkup/internal/redact$
            - github.com/checkup/checkup/internal/report$
            - github.com/checkup/checkup/jobs/jobargs$
            - github.com/checkup/checkup/repair$
            - github.com/checkup/checkup/rubric$
            - github.com/checkup/checkup/store$
        internal-schedule:
          files: ["!$test", "${config-path}/internal/schedule/*.go"]
          list-mode: lax
          deny: *module
          allow:
            - *backoff
            - *domain
            - *text
            - *status
            - github.com/checkup/checkup/internal/source/syncer$
            - github.com/checkup/checkup/internal/importer$
            - github.com/checkup/checkup/internal/source$
            - github.com/checkup/checkup/store$
        internal-staging:
          files: ["!$test", "${config-path}/internal/staging/*.go"]
          list-mode: lax
          deny: *module
          allow:
            - *domain
            - github.com/checkup/checkup/internal/importer$
            - github.com/checkup/checkup/internal/ingest$
            - github.com/checkup/checkup/store$
        jobs:
          files: ["!$test", "${config-path}/jobs/*.go"]
          list-mode: lax
          deny: *module
          allow:
            - *backoff
            - *domain
            - *text
            - *status
            - github.com/checkup/checkup/config$
            - github.com/checkup/checkup/internal/alert$
            - github.com/checkup/checkup/internal/analysis$
            - github.com/checkup/checkup/internal/batchapi$
            - github.com/checkup/checkup/internal/judge$
            - github.com/checkup/checkup/internal/llm$
            - github.com/checkup/checkup/internal/matching$
            - github.com/checkup/checkup/internal/redact$
            - github.com/checkup/checkup/internal/schedule$
            - github.com/checkup/checkup/internal/screen$
            - github.com/checkup/checkup/internal/staging$
            - github.com/checkup/checkup/jobs/jobargs$
            - github.com/checkup/checkup/migrations$
            - github.com/checkup/checkup/rubric$
            - github.com/checkup/checkup/internal/source/syncer$
            - github.com/checkup/checkup/store$
        internal-app:
          files: ["!$test", "${config-path}/internal/app/*.go"]
          list-mode: lax
          deny: *module
          allow:
            - *backoff
            - *domain
            - *text
            - *status
            - github.com/checkup/checkup/internal/search$
            - github.com/checkup/checkup/internal/source/syncer$
            - github.com/checkup/checkup/config$
            - github.com/checkup/checkup/internal/alert$
            - github.com/checkup/checkup/internal/analysis$
            - github.com/checkup/checkup/internal/batchapi$
            - github.com/checkup/checkup/internal/calibration$
            - github.com/checkup/checkup/internal/importer$
            - github.com/checkup/checkup/internal/ingest$
            - github.com/checkup/checkup/internal/judge$
            - github.com/checkup/checkup/internal/llm$
            - github.com/checkup/checkup/internal/matching$
            - github.com/checkup/checkup/internal/postgres$
            - github.com/checkup/checkup/internal/replay$
            - github.com/checkup/checkup/internal/redact$
            - github.com/checkup/checkup/internal/report$
            - github.com/checkup/checkup/internal/schedule$
            - github.com/checkup/checkup/internal/tex$
            - github.com/checkup/checkup/jobs$
            - github.com/checkup/checkup/rubric$
            - github.com/checkup/checkup/store$
        internal-server-auth:
          files: ["!$test", "${config-path}/internal/server/auth/*.go"]
          list-mode: lax
          deny: *module
          allow: [*backoff, *domain, *text, *status]
        internal-server-problem:
          files: ["!$test", "${config-path}/internal/server/problem/*.go"]
          list-mode: lax
          deny: *module
          allow:
            - *backoff
            - *domain
            - *text
            - *status
            - github.com/checkup/checkup/internal/app$
        internal-server-otlp:
          files: ["!$test", "${config-path}/internal/server/otlp/*.go"]
          list-mode: lax
          deny: *module
          allow:
            - *domain
            - github.com/checkup/checkup/internal/app$
            - github.com/checkup/checkup/internal/server/problem$
        internal-server-mcp:
          files: ["!$test", "${config-path}/internal/server/mcp/*.go"]
          list-mode: lax
          deny: *module
          allow:
            - *domain
            - *text
            - *status
            - github.com/checkup/checkup/internal/app$
            - github.com/checkup/checkup/internal/redact$
            - github.com/checkup/checkup/internal/report$
            - github.com/checkup/checkup/internal/search$
            - github.com/checkup/checkup/internal/server/problem$
        internal-server-upload:
          files: ["!$test", "${config-path}/internal/server/upload/*.go"]
          list-mode: lax
          deny: *module
          allow:
            - *backoff
            - *domain
            - *text
            - *status
            - github.com/checkup/checkup/internal/app$
            - github.com/checkup/checkup/internal/ingest$
            - github.com/checkup/checkup/internal/server/problem$
        internal-server-api:
          files: ["!$test", "${config-path}/internal/server/api/*.go"]
          list-mode: lax
          deny: *module
          allow:
            - *backoff
            - *domain
            - *text
            - *status
            - github.com/checkup/checkup/internal/search$
            - github.com/checkup/checkup/internal/app$
            - github.com/checkup/checkup/internal/render$
            - github.com/checkup/checkup/internal/report$
            - github.com/checkup/checkup/internal/server/problem$
            - github.com/checkup/checkup/internal/server/upload$
        internal-server-web:
          files: ["!$test", "${config-path}/internal/server/web/*.go"]
          list-mode: lax
          deny: *module
          allow:
            - *backoff
            - *domain
            - *text
            - *status
            - github.com/checkup/checkup/internal/search$
            - github.com/checkup/checkup/internal/app$
            - github.com/checkup/checkup/internal/render$
            - github.com/checkup/checkup/internal/report$
            - github.com/checkup/checkup/internal/server/auth$
            - github.com/checkup/checkup/internal/server/problem$
            - github.com/checkup/checkup/internal/server/upload$
        internal-server:
          files: ["!$test", "${config-path}/internal/server/*.go"]
          list-mode: lax
          deny: *module
          allow:
            - *backoff
            - *domain
            - *text
            - *status
            - github.com/checkup/checkup/internal/app$
            - github.com/checkup/checkup/internal/server/api$
            - github.com/checkup/checkup/internal/server/auth$
            - github.com/checkup/checkup/internal/server/mcp$
            - github.com/checkup/checkup/internal/server/otlp$
            - github.com/checkup/checkup/internal/server/problem$
            - github.com/checkup/checkup/internal/server/upload$
            - github.com/checkup/checkup/internal/server/web$
        cmd-checkup:
          files: ["!$test", "${config-path}/cmd/checkup/*.go"]
          list-mode: lax
          deny: *module
          allow:
            - *backoff
            - *domain
            - *text
            - *status
            - github.com/checkup/checkup/internal/search$
            - github.com/checkup/checkup/config$
            - github.com/checkup/checkup/internal/app$
            - github.com/checkup/checkup/internal/ingest$
            - github.com/checkup/checkup/internal/postgres$
            - github.com/checkup/checkup/internal/render$
            - github.com/checkup/checkup/internal/render/pdf$
            - github.com/checkup/checkup/internal/report$
            - github.com/checkup/checkup/internal/server$
            - github.com/checkup/checkup/internal/server/mcp$
            - github.com/checkup/checkup/internal/tex$
            - github.com/checkup/checkup/normalize/latex$
            - github.com/checkup/checkup/rubric$
