/* Gathers code that most processes never run. Linux maps a program in runs of 64 KiB or more, so code that lies
   between the pieces that do run is resident too. Each pattern matches the crate's name in a function's symbol. */
SECTIONS {
  .text.notifications : {
    *(.text.*rollweir_notify* .text.*rollweir*notifications* .text.*gotemplate* .text.*gotmpl*)
    *(.text.*async_nats* .text.*nkeys* .text.*dalek* .text.*lettre*)
  }
  .text.analysis : {
    *(.text.*rollweir_expr* .text.*rollweir_providers* .text.*rollweir_queries* .text.*reqwest*)
    *(.text.*reqsign* .text.*quick_xml*)
  }
  .text.rare : {
    /* Commands, and plugins that are metered. */
    *(.text.*rollweir_checks* .text.*dry_run* .text.*schemars* .text.*7similar* .text.*rollweir_metering*)
    /* What kube-rs needs for an auth provider's token. */
    *(.text.*jsonpath_rust* .text.*4pest*)
    /* Error reports and backtraces. */
    *(.text.*annotate_snippets* .text.*gimli* .text.*addr2line* .text.*9backtrace* .text.*demangle* .text.*miniz_oxide*)
  }
  .text.patterns : {
    *(.text.*regex_* .text.*aho_corasick*)
  }
} INSERT AFTER .text;
