// SPDX-License-Identifier: MIT
// The forms of a fault's messages, shortened:
//
//   gfx7, gfx8   GPU fault detected: 146 0x0... for process NAME pid 12 thread ...
//                VM fault (0x0c, vmid 8, pasid 32769) at page 1048576, read from 'TC0' ...
//   from gfx9    [gfxhub] page fault (src_id:0 ring:24 vmid:8 pasid:32769, for process NAME ...
//                in page starting at address 0x00007f... from client 0x1b (UTCL2)
//                Faulty UTCL2 client ID: TCP (0x8)
//                RW: 0x1
//   kfdkit       GPU memory fault in process 12: 0x7f... is not mapped
//
// Newer kernels give the process a message of its own.
#include "tools/kfdctl/doctor/log/faults.h"

#include <fmt/core.h>

#include "tools/kfdctl/base/text.h"

namespace kfdctl {
namespace {

constexpr std::string_view kProcessMarkers[] = {"for process ", "in process ", " Process "};
constexpr unsigned kPageBits = 12;

template <class T>
void learn(std::optional<T>& known, const std::optional<T>& fact) {
  if (!known)
    known = fact;
}

}  // namespace

void PageFault::add_detail(const LogMessage& message) {
  const std::string_view text = message.squeezed;
  for (const std::string_view marker : kProcessMarkers) {
    const std::string_view rest = text_after(message.text, marker).value_or("");
    if (process_.empty() && contains(rest, " pid "))
      process_ = trim(rest.substr(0, rest.find(" pid ")));
  }
  for (const std::string_view marker : {"pasid:", "pas_id:", "faultinprocess"})
    learn(pasid_, number_after(text, marker));
  for (const std::string_view marker : {"vmid:", "vm_id:", ",vmid"})
    learn(vmid_, number_after(text, marker));
  for (const std::string_view marker : {"ataddress0x", "atpage0x"})
    learn(address_, number_after(text, marker, 16));
  if (contains(text, "faultinprocess"))
    learn(address_, number_after(*text_after(text, "faultinprocess"), ":0x", 16));
  if (const auto page = number_after(text, ")atpage"); page && contains(text, "VMfault(")) {
    learn(address_, std::optional(*page << kPageBits));
    writes_ = contains(text, "writefrom");
  }
  has_status_ &= !contains(text, "STATUS:0xFFFFFFFF");
  if (!has_status_)
    return;
  if (const auto writes = number_after(text, "RW:0x"))
    writes_ = *writes != 0;
  if (const auto unit = text_after(text, "clientID:"))
    unit_ = unit->substr(0, unit->find("(0x"));
}

std::string PageFault::context() const {
  return fmt::format("{} {}", process_, pasid_.value_or(0));
}

Check PageFault::explain() const {
  std::string finding = fmt::format(
      "a page fault: {} {} {}, which is not mapped for the GPU or does not allow that access",
      process_.empty() ? "a process" : fmt::format("the process '{}'", process_),
      !writes_   ? "touched"
      : *writes_ ? "wrote to"
                 : "read",
      address_ ? fmt::format("the page at {:#x}", *address_) : "an address");
  // KFD owns the VMIDs from 8 up. On CDNA, which has no graphics, it owns lower ones too.
  const bool graphics = vmid_ == 1U || vmid_ == 2U || unit_ == "CB" || unit_ == "DB" ||
                        unit_ == "CB/DB" || unit_ == "CPG" || unit_.starts_with("GE") ||
                        unit_ == "PA";
  if (graphics) {
    return {"", Check::Status::kLosesGpu, finding + ". This was graphics or video, not ROCm",
            "update Mesa, and report it there if it stays"};
  }
  if (vmid_ == 0U) {
    return {"", Check::Status::kProblem, finding + ". The address space was the kernel's own",
            "install the newest kernel and firmware"};
  }
  if (unit_ == "CPF" || unit_ == "CPC") {
    return {"", Check::Status::kProblem,
            finding + ". The GPU's command processor made that access, not the program's code",
            "try another version of the GPU's firmware, with the newest kernel"};
  }
  if (unit_.starts_with("SQC(inst"))
    finding += ". The GPU was fetching instructions";
  return {"", Check::Status::kProblem, finding,
          fmt::format(
              "{}run it with AMD_SERIALIZE_KERNEL=3 AMD_LOG_LEVEL=3; the last GPU kernel that "
              "is printed most likely has a bad pointer or index, or was built for another target",
              vmid_ && *vmid_ < 8 ? "if it is a ROCm program, " : "")};
}

std::string_view without_process(std::string_view text) {
  for (const std::string_view marker : kProcessMarkers) {
    // kfdkit's own message gives only a number there, and so is kept whole.
    if (contains(text, " pid "))
      text = text.substr(0, text.find(marker));
  }
  return text;
}

}  // namespace kfdctl
