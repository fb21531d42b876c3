# packaging/build runs nfpm in the folder that holds the tree to be installed.
name: bandscope
arch: ${ARCH}
version: ${PACKAGE_VERSION}
version_schema: none
section: net
maintainer: The bandscope authors
license: MIT
description: |-
  RDMA benchmark console for InfiniBand and RoCE
  Runs the tests of perftest, qperf and fi_ubertest between two hosts or a
  cluster, and draws throughput and latency live. It also accepts a cluster,
  maps an InfiniBand subnet, and shows how a host's cards reach its GPUs.

# Files are named one by one or by pattern, since an rpm must not own the system's folders.
contents:
  - { src: bin/bandscope, dst: /usr/bin/bandscope }
  - { src: libexec/bandscope, dst: /usr/libexec/bandscope, type: tree }
  - { src: lib/systemd/system/*, dst: /usr/lib/systemd/system/ }
  - { src: share/man/man1/*, dst: /usr/share/man/man1/ }
  - { src: share/bash-completion/completions/*, dst: /usr/share/bash-completion/completions/ }
  - { src: share/fish/vendor_completions.d/*, dst: /usr/share/fish/vendor_completions.d/ }
  - { src: share/zsh/site-functions/*, dst: /usr/share/zsh/site-functions/, packager: rpm }
  - { src: share/zsh/site-functions/*, dst: /usr/share/zsh/vendor-completions/, packager: deb }
  - { src: share/bandscope, dst: /usr/share/bandscope, type: tree }
  - { src: share/doc/bandscope, dst: /usr/share/doc/bandscope, type: tree }
  - { src: share/doc/bandscope/LICENSE, dst: /usr/share/doc/bandscope/copyright, packager: deb }

# lldpd is only suggested, since installing it starts a daemon that announces the host.
overrides:
  deb:
    depends: [libc6 (>= 2.28), libibverbs1 (>= 32), librdmacm1]
    recommends: [ibverbs-providers, libibumad3, pci.ids]
    suggests: [libfabric1, lldpd]
  rpm:
    depends: [glibc >= 2.28, libibverbs >= 32, librdmacm]
    recommends: [hwdata, libibumad]
    suggests: [libfabric, lldpd]
