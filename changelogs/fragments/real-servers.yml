---
breaking_changes:
  - >-
    ``site_preflight`` checks each make's BIOS settings, network boot on the cabled NIC, Secure Boot and the console, so it
    can fail a server that it passed before. Change what it names, or use ``site_preflight_fix``.
  - >-
    The baseline of a board that runs its own application, or whose hardware tables vary, has more fields. Tenants and
    auditors must upgrade before they use such a node. Baselines that release 0.1.0 stored need no change.
  - >-
    A tenant is no longer told why a BMC failed. The cause is in the provider's log, in the BMC's own words.
major_changes:
  - >-
    ``site_qualify`` takes one node through all that a server meets at a site, and writes a report with no secret or address.
minor_changes:
  - >-
    ``node_enrol`` boots each node at least twice, and learns the applications that its board runs before LinuxBoot. It
    learns a program from a boot option, a disk or the network only if ``node_enrol_applications`` names it.
  - A node can have ``boot`` set to ``http``, and its Redfish BMC is then told to boot by HTTP.
  - >-
    Firmware that stops says why on every console and to the gateway, and the run ends then. Time-outs grow with a node's
    memory. A console's log outlasts a restart of the isolation service.
  - >-
    ``image_build`` takes ``image_build_components`` and packages from backports. Members load their image's microcode and
    NIC firmware. Import an image again, under another name, to have its microcode loaded from a member's first boot.
  - >-
    ``site_audit`` and ``enclave_status`` warn of firmware that is older than the collection's, and ``enclave_status`` of
    members that booted an earlier one.
security_fixes:
  - >-
    The firmware has Debian's current strongSwan, kernel, OpenSSL, glibc and zstd. Run ``firmware_build`` and
    ``site_deploy``, and then ``enclave_reboot``.
bugfixes:
  - >-
    An honest node is no longer refused because a boot entry for a disk came or went, because an SMBIOS field changes at each
    boot, or because its board logs its boot attempts in another way.
  - An endorsement certificate verifies if its intermediates are in the TPM, as Intel's are.
  - LinuxBoot carries the firmware files for Intel's E810 and for the drivers ``tg3`` and ``qlcnic``.
  - Images with Linux 6.16 or later, and with any ``sshd_config``, boot and answer.
  - An image of a disk with 4,096-byte sectors is refused with that cause.
  - >-
    Redfish works with BMCs that need a licence for BIOS settings, need ``If-Match``, do not say where settings go, take the
    boot override only as a pending setting, or do not know the power for a while. A busy BMC is asked again.
  - "``node_recover`` no longer tries to put back read-only BIOS settings."
  - >-
    An enclave that had lost a node, by a reclaim or a release that was killed, could cut its power after another enclave of
    the same project had taken it.
