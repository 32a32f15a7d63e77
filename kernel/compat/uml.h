/* SPDX-License-Identifier: GPL-2.0 */
/* Where User-Mode Linux differs from x86 Linux. */
#ifndef KFDKIT_COMPAT_UML_H
#define KFDKIT_COMPAT_UML_H

#include <linux/mm.h>
#include <linux/smp.h>

#ifdef CONFIG_UML
/* UML does not record the CPU's vendor, which matters only for links between NUMA nodes. */
static inline bool cpu_is_amd(void)
{
	return false;
}

/* UML has no APIC, and reports each CPU's number as its apicid. */
#define cpu_physical_id(cpu) (cpu)

/* UML keeps the dirty bit in software, so the first write to a clean page would fault again. */
static inline pgprot_t pgprot_start_dirty(pgprot_t prot)
{
	return __pgprot(pgprot_val(prot) | _PAGE_DIRTY);
}
#else
/* Without CONFIG_SMP, cpu_physical_id() needs these. */
#include <asm/cpu.h>
#include <asm/mpspec.h>

static inline bool cpu_is_amd(void)
{
	return boot_cpu_data.x86_vendor == X86_VENDOR_AMD;
}

static inline pgprot_t pgprot_start_dirty(pgprot_t prot)
{
	return prot;
}
#endif

#endif /* KFDKIT_COMPAT_UML_H */
