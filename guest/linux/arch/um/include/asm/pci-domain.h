/* SPDX-License-Identifier: GPL-2.0 */
/* PCI domains, which the creator of a root bus names in its sysdata, as on x86. */
#ifndef __UM_PCI_DOMAIN_H
#define __UM_PCI_DOMAIN_H

struct pci_sysdata {
	int domain;
	int node;
};

/* UML's own bridge has no sysdata. */
static inline int pci_domain_nr(struct pci_bus *bus)
{
	const struct pci_sysdata *sysdata = bus->sysdata;

	return sysdata ? sysdata->domain : 0;
}

#endif
