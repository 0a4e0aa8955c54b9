version: "2"

run:
  build-tags: [full]

linters:
  default: standard
  enable:
    - bidichk
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - forbidigo
    - gocheckcompilerdirectives
    - gochecknoinits
    - gocritic
    - godox
    - intrange
    - misspell
    - nilnesserr
    - nolintlint
    - reassign
    - revive
    - rowserrcheck
    - testifylint
    - unconvert
    - usestdlibvars
    - wastedassign
  exclusions:
    presets: [std-error-handling]
  settings:
    forbidigo:
      forbid:
        - pattern: ^os\.Chdir$
          msg: the working directory is shared by every run in the process
        - pattern: ^[tb]\.Skip(f|Now)?$
          msg: a missing tool fails the test, and a slow test goes behind the build tag full
    gocritic:
      disabled-checks: [appendAssign, ifElseChain]
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      rules:
        - name: context-as-argument
          arguments: [{allowTypesBefore: "*testing.T,testing.TB"}]
        - name: error-naming
        - name: exported
        - name: indent-error-flow
        - name: package-comments
        - name: receiver-naming
        - name: var-naming
    testifylint:
      disable: [float-compare, require-error]
    depguard:
      # A layer may import the packages in its allow list, and no other of ours.
      # Tests may import anything.
      rules:
        layer-0:
          list-mode: lax
          # Everything that no other layer names, so a new package starts at the bottom.
          files:
            - $all
            - "!$test"
            - "!**/pkg/inputs/**"
            - "!**/pkg/internal/jinja/**"
            - "!**/pkg/internal/yaml11/**"
            - "!**/pkg/inventory/**"
            - "!**/pkg/driver/**"
            - "!**/pkg/internal/provision/**"
            - "!**/pkg/internal/proc/**"
            - "!**/pkg/internal/script/**"
            - "!**/pkg/internal/container/**"
            - "!**/pkg/internal/secret/**"
            - "!**/pkg/internal/settings/**"
            - "!**/pkg/internal/terraform/**"
            - "!**/pkg/internal/ansible/**"
            - "!**/pkg/internal/ipam/**"
            - "!**/pkg/internal/elastic/**"
            - "!**/pkg/internal/opennebula/**"
            - "!**/pkg/internal/hook/**"
            - "!**/pkg/internal/bundle/**"
            - "!**/pkg/internal/store/**"
            - "!**/pkg/internal/scaffold/**"
            - "!**/pkg/internal/workspace/**"
            - "!**/pkg/internal/supervisor/**"
            - "!**/pkg/internal/lifecycle/**"
            - "!**/pkg/oneform/**"
            - "!**/pkg/internal/api/**"
            - "!**/pkg/internal/web/**"
            - "!**/pkg/internal/queue/**"
            - "!**/pkg/cli/**"
            - "!**/cmd/**"
          deny: &ours
            - pkg: github.com/oneform-go/oneform/
              desc: imports point to lower layers only; see docs/architecture.md
          allow:
            - &diag github.com/oneform-go/oneform/pkg/diag
        layer-1:
          list-mode: lax
          files:
            - "!$test"
            - "**/pkg/inputs/**"
            - "**/pkg/internal/jinja/**"
            - "**/pkg/internal/yaml11/**"
          deny: *ours
          allow: [
            *diag,
            &drivers github.com/oneform-go/oneform/drivers,
            &schemas github.com/oneform-go/oneform/schemas,
            &textfile github.com/oneform-go/oneform/pkg/internal/textfile,
            &tffunc github.com/oneform-go/oneform/pkg/internal/tffunc,
            &rubyregexp github.com/oneform-go/oneform/pkg/internal/rubyregexp,
            &durable github.com/oneform-go/oneform/pkg/internal/durable,
            &onetemplate github.com/oneform-go/oneform/pkg/internal/onetemplate,
          ]
        layer-2:
          list-mode: lax
          files:
            - "!$test"
            - "**/pkg/inventory/**"
          deny: *ours
          allow: [
            *diag, *drivers, *schemas, *textfile, *tffunc, *rubyregexp, *durable,
            &inputs github.com/oneform-go/oneform/pkg/inputs,
            &jinja github.com/oneform-go/oneform/pkg/internal/jinja,
            &yaml11 github.com/oneform-go/oneform/pkg/internal/yaml11,
          ]
        layer-3:
          list-mode: lax
          files:
            - "!$test"
            - "**/pkg/driver/**"
          deny: *ours
          allow: [
            *diag, *drivers, *schemas, *textfile, *tffunc, *rubyregexp, *durable, *onetemplate, *inputs, *jinja, *yaml11,
            &inventory github.com/oneform-go/oneform/pkg/inventory,
          ]
        layer-4:
          list-mode: lax
          files:
            - "!$test"
            - "**/pkg/internal/provision/**"
            - "**/pkg/internal/proc/**"
            - "**/pkg/internal/container/**"
            - "**/pkg/internal/secret/**"
            - "**/pkg/internal/settings/**"
          deny: *ours
          allow: [
            *diag, *drivers, *schemas, *textfile, *tffunc, *rubyregexp, *durable, *onetemplate, *inputs, *jinja, *yaml11,
            *inventory,
            &driver github.com/oneform-go/oneform/pkg/driver,
          ]
        layer-4-script:
          list-mode: lax
          files:
            - "!$test"
            - "**/pkg/internal/script/**"
          deny: *ours
          allow: [*diag, *textfile, github.com/oneform-go/oneform/pkg/internal/proc]
        layer-5:
          list-mode: lax
          files:
            - "!$test"
            - "**/pkg/internal/terraform/**"
            - "**/pkg/internal/ansible/**"
            - "**/pkg/internal/ipam/**"
            - "**/pkg/internal/elastic/**"
            - "**/pkg/internal/opennebula/**"
            - "**/pkg/internal/hook/**"
            - "**/pkg/internal/bundle/**"
            - "**/pkg/internal/store/**"
            - "**/pkg/internal/scaffold/**"
            - "**/pkg/internal/workspace/**"
          deny: *ours
          allow: [
            *diag, *drivers, *schemas, *textfile, *tffunc, *rubyregexp, *durable, *onetemplate, *inputs, *jinja, *yaml11,
            *inventory, *driver,
            &provision github.com/oneform-go/oneform/pkg/internal/provision,
            &proc github.com/oneform-go/oneform/pkg/internal/proc,
            &script github.com/oneform-go/oneform/pkg/internal/script,
            &container github.com/oneform-go/oneform/pkg/internal/container,
            &secret github.com/oneform-go/oneform/pkg/internal/secret,
            &settings github.com/oneform-go/oneform/pkg/internal/settings,
          ]
        layer-6-supervisor:
          list-mode: lax
          files:
            - "!$test"
            - "**/pkg/internal/supervisor/**"
          deny: *ours
          allow: [
            *diag, *drivers, *schemas, *textfile, *tffunc, *rubyregexp, *durable, *onetemplate, *inputs, *jinja, *yaml11,
            *inventory, *driver, *provision, *proc, *script, *container, *secret, *settings,
            &terraform github.com/oneform-go/oneform/pkg/internal/terraform,
            &ansible github.com/oneform-go/oneform/pkg/internal/ansible,
            &ipam github.com/oneform-go/oneform/pkg/internal/ipam,
            &elastic github.com/oneform-go/oneform/pkg/internal/elastic,
            &opennebula github.com/oneform-go/oneform/pkg/internal/opennebula,
            &hook github.com/oneform-go/oneform/pkg/internal/hook,
            &bundle github.com/oneform-go/oneform/pkg/internal/bundle,
            &store github.com/oneform-go/oneform/pkg/internal/store,
            &scaffold github.com/oneform-go/oneform/pkg/internal/scaffold,
            &workspace github.com/oneform-go/oneform/pkg/internal/workspace,
          ]
        layer-6:
          list-mode: lax
          files:
            - "!$test"
            - "**/pkg/internal/lifecycle/**"
          deny: *ours
          allow: [
            *diag, *drivers, *schemas, *textfile, *tffunc, *rubyregexp, *durable, *onetemplate, *inputs, *jinja, *yaml11,
            *inventory, *driver, *provision, *proc, *script, *container, *secret, *settings, *terraform, *ansible, *ipam,
            *elastic, *opennebula, *hook, *bundle, *store, *scaffold, *workspace,
            &supervisor github.com/oneform-go/oneform/pkg/internal/supervisor,
          ]
        layer-7:
          list-mode: lax
          files:
            - "!$test"
            - "**/pkg/oneform/**"
          deny: *ours
          allow: [
            *diag, *drivers, *schemas, *textfile, *tffunc, *rubyregexp, *durable, *onetemplate, *inputs, *jinja, *yaml11,
            *inventory, *driver, *provision, *proc, *script, *container, *secret, *settings, *terraform, *ansible, *ipam,
            *elastic, *opennebula, *hook, *bundle, *store, *scaffold, *workspace, *supervisor,
            &lifecycle github.com/oneform-go/oneform/pkg/internal/lifecycle,
          ]
        layer-8:
          list-mode: lax
          files:
            - "!$test"
            - "**/pkg/internal/api/**"
            - "**/pkg/internal/web/**"
            - "**/pkg/internal/queue/**"
          deny: *ours
          allow: [
            *diag, *drivers, *schemas, *textfile, *tffunc, *rubyregexp, *durable, *onetemplate, *inputs, *jinja, *yaml11,
            *inventory, *driver, *provision, *proc, *script, *container, *secret, *settings, *terraform, *ansible, *ipam,
            *elastic, *opennebula, *hook, *bundle, *store, *scaffold, *workspace, *supervisor,
            *lifecycle,
            &oneform github.com/oneform-go/oneform/pkg/oneform,
          ]
        layer-9:
          list-mode: lax
          files:
            - "!$test"
            - "**/pkg/cli/**"
            - "**/cmd/**"
          deny: *ours
          allow: [
            *diag, *drivers, *schemas, *textfile, *tffunc, *rubyregexp, *durable, *onetemplate, *inputs, *jinja, *yaml11,
            *inventory, *driver, *provision, *proc, *script, *container, *secret, *settings, *terraform, *ansible, *ipam,
            *elastic, *opennebula, *hook, *bundle, *store, *scaffold, *workspace, *supervisor,
            *lifecycle, *oneform,
            &api github.com/oneform-go/oneform/pkg/internal/api,
            &web github.com/oneform-go/oneform/pkg/internal/web,
            &queue github.com/oneform-go/oneform/pkg/internal/queue,
            github.com/oneform-go/oneform/pkg/cli,
          ]

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
