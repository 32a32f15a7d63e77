/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * AMD's GPUs by PCI device id, for the module and for kfdctl doctor. The ids are
 * those of Linux 6.12's amdgpu and of the PCI ID Repository. The targets are
 * those that KFD reports. Valid as both C and C++.
 */
#ifndef KFDKIT_GPU_CHIPS_H
#define KFDKIT_GPU_CHIPS_H

#include <linux/types.h>

#define KFDKIT_MAX_CHIP_IDS 16

enum kfdkit_chip_kind {
	KFDKIT_CHIP_CARD,
	KFDKIT_CHIP_APU,
	KFDKIT_CHIP_WITHOUT_KFD,
};

struct kfdkit_chip {
	const char *name;
	__u32 gfx_target_version;
	enum kfdkit_chip_kind kind;
	__u16 device_ids[KFDKIT_MAX_CHIP_IDS];	/* padded with zeroes */
};

static const struct kfdkit_chip kfdkit_chips[] = {
	{ "Hawaii", 70001, KFDKIT_CHIP_CARD,
	  { 0x67a0, 0x67a1, 0x67a2, 0x67a8, 0x67a9, 0x67aa, 0x67b0, 0x67b1, 0x67b8, 0x67b9,
	    0x67ba, 0x67be } },
	{ "Carrizo", 80001, KFDKIT_CHIP_APU, { 0x9870, 0x9874, 0x9875, 0x9876, 0x9877 } },
	{ "Topaz", 80002, KFDKIT_CHIP_WITHOUT_KFD, { 0x6900, 0x6901, 0x6902, 0x6903, 0x6907 } },
	{ "Tonga", 80002, KFDKIT_CHIP_CARD,
	  { 0x6920, 0x6921, 0x6928, 0x6929, 0x692b, 0x692f, 0x6930, 0x6938, 0x6939, 0x693b } },
	{ "Fiji", 80003, KFDKIT_CHIP_CARD, { 0x7300, 0x730f } },
	{ "Polaris 10", 80003, KFDKIT_CHIP_CARD,
	  { 0x67c0, 0x67c1, 0x67c2, 0x67c4, 0x67c7, 0x67c8, 0x67c9, 0x67ca, 0x67cc, 0x67cf,
	    0x67d0, 0x67d4, 0x67df, 0x6fdf } },
	{ "Polaris 11", 80003, KFDKIT_CHIP_CARD,
	  { 0x67e0, 0x67e1, 0x67e3, 0x67e7, 0x67e8, 0x67e9, 0x67eb, 0x67ef, 0x67ff } },
	{ "Polaris 12", 80003, KFDKIT_CHIP_CARD,
	  { 0x6980, 0x6981, 0x6985, 0x6986, 0x6987, 0x698f, 0x6995, 0x6997, 0x699f } },
	{ "Vega M", 80003, KFDKIT_CHIP_CARD, { 0x694c, 0x694e, 0x694f } },
	{ "Stoney", 80100, KFDKIT_CHIP_WITHOUT_KFD, { 0x98e4 } },
	{ "Vega 10", 90000, KFDKIT_CHIP_CARD,
	  { 0x6860, 0x6861, 0x6862, 0x6863, 0x6864, 0x6867, 0x6868, 0x6869, 0x686a, 0x686b,
	    0x686c, 0x686d, 0x686e, 0x686f, 0x687f } },
	{ "Raven", 90002, KFDKIT_CHIP_APU, { 0x15d8, 0x15dd } },
	{ "Vega 12", 90004, KFDKIT_CHIP_CARD, { 0x69a0, 0x69a1, 0x69a2, 0x69a3, 0x69af } },
	{ "Vega 20", 90006, KFDKIT_CHIP_CARD,
	  { 0x66a0, 0x66a1, 0x66a2, 0x66a3, 0x66a4, 0x66a7, 0x66af } },
	{ "Arcturus", 90008, KFDKIT_CHIP_CARD, { 0x7388, 0x738c, 0x738e, 0x7390 } },
	{ "Aldebaran", 90010, KFDKIT_CHIP_CARD, { 0x7408, 0x740c, 0x740f, 0x7410 } },
	{ "Renoir", 90012, KFDKIT_CHIP_APU, { 0x15e7, 0x1636, 0x1638, 0x164c } },
	{ "Instinct MI300A", 90402, KFDKIT_CHIP_APU, { 0x74a0 } },
	{ "Instinct MI300 series", 90402, KFDKIT_CHIP_CARD,
	  { 0x74a1, 0x74a2, 0x74a5, 0x74a9, 0x74b5, 0x74b9, 0x74bd } },
	{ "Instinct MI350 series", 90500, KFDKIT_CHIP_CARD, { 0x75a0, 0x75a3, 0x75a8 } },
	{ "Navi 10", 100100, KFDKIT_CHIP_CARD,
	  { 0x7310, 0x7312, 0x7318, 0x7319, 0x731a, 0x731b, 0x731e, 0x731f } },
	{ "Navi 12", 100101, KFDKIT_CHIP_CARD, { 0x7360, 0x7362 } },
	{ "Navi 14", 100102, KFDKIT_CHIP_CARD, { 0x7340, 0x7341, 0x7347, 0x734f } },
	{ "Cyan Skillfish", 100103, KFDKIT_CHIP_APU,
	  { 0x13db, 0x13f9, 0x13fa, 0x13fb, 0x13fc, 0x13fe, 0x143f } },
	{ "Navi 21", 100300, KFDKIT_CHIP_CARD,
	  { 0x73a0, 0x73a1, 0x73a2, 0x73a3, 0x73a5, 0x73a8, 0x73a9, 0x73ab, 0x73ac, 0x73ad,
	    0x73ae, 0x73af, 0x73bf } },
	{ "Navi 22", 100301, KFDKIT_CHIP_CARD,
	  { 0x73c0, 0x73c1, 0x73c3, 0x73ce, 0x73da, 0x73db, 0x73dc, 0x73dd, 0x73de, 0x73df } },
	{ "Navi 23", 100302, KFDKIT_CHIP_CARD,
	  { 0x73e0, 0x73e1, 0x73e2, 0x73e3, 0x73e8, 0x73e9, 0x73ea, 0x73eb, 0x73ec, 0x73ed,
	    0x73ef, 0x73ff } },
	{ "Van Gogh", 100303, KFDKIT_CHIP_APU, { 0x1435, 0x163f } },
	{ "Navi 24", 100304, KFDKIT_CHIP_CARD, { 0x7420, 0x7421, 0x7422, 0x7423, 0x7424, 0x743f } },
	{ "Rembrandt", 100305, KFDKIT_CHIP_APU, { 0x164d, 0x1681 } },
	{ "Raphael or Granite Ridge", 100306, KFDKIT_CHIP_APU, { 0x13c0, 0x164e } },
	{ "Mendocino", 100306, KFDKIT_CHIP_APU, { 0x1506 } },
	{ "Navi 31", 110000, KFDKIT_CHIP_CARD, { 0x7448, 0x7449, 0x744a, 0x744b, 0x744c, 0x745e } },
	{ "Navi 32", 110001, KFDKIT_CHIP_CARD, { 0x7460, 0x7461, 0x7470, 0x747e } },
	{ "Navi 33", 110002, KFDKIT_CHIP_CARD,
	  { 0x73f0, 0x7480, 0x7481, 0x7483, 0x7487, 0x7489, 0x748b, 0x7499, 0x749f } },
	{ "Phoenix or Hawk Point", 110003, KFDKIT_CHIP_APU,
	  { 0x15bf, 0x15c8, 0x164f, 0x1900, 0x1901 } },
	{ "Strix Point", 110500, KFDKIT_CHIP_APU, { 0x150e } },
	{ "Strix Halo", 110501, KFDKIT_CHIP_APU, { 0x1586 } },
	{ "Krackan Point", 110502, KFDKIT_CHIP_APU, { 0x1114 } },
	{ "Navi 44", 120000, KFDKIT_CHIP_CARD, { 0x7590 } },
	{ "Navi 48", 120001, KFDKIT_CHIP_CARD, { 0x7550, 0x7551 } },
};

/* Those of the ids above that a guest sees when it is given an SR-IOV virtual function. */
static const __u16 kfdkit_virtual_function_ids[] = {
	0x686c, 0x692f, 0x73ae, 0x73ce, 0x7410, 0x74b5, 0x74b9,
};

#endif /* KFDKIT_GPU_CHIPS_H */
