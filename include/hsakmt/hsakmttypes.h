/* SPDX-License-Identifier: MIT */
/*
 * The types of libhsakmt. Names, values and layouts are those of the ROCm release that
 * HSAKMT_ROCM_RELEASE names. Where 6.2.4 gave a reserved field of 5.2.3 a meaning, both names are
 * present.
 *
 * The ABI forces these definitions to follow those of AMD's libhsakmt (MIT licence). kfdkit's
 * LICENSE has AMD's notice.
 */
#ifndef KFDKIT_HSAKMTTYPES_H
#define KFDKIT_HSAKMTTYPES_H

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The ABI aligns nothing to more than 4 bytes, not even pointers. */
#pragma pack(push, 4)

/* ---- Basics ---- */

#define HSAKMT_VERSION_MAJOR 0
#define HSAKMT_VERSION_MINOR 99
#define HSAKMTAPI

/*
 * The ROCm release whose interface these headers describe, as 100 * major + minor. The default
 * stands for 5.2 to 6.2, and is the interface of libhsakmt.so.1. Later ones need libhsakmt.a.
 */
#ifndef HSAKMT_ROCM_RELEASE
#define HSAKMT_ROCM_RELEASE 602
#endif
#if HSAKMT_ROCM_RELEASE < 502 || HSAKMT_ROCM_RELEASE > 702
#error "HSAKMT_ROCM_RELEASE must be from 502, for ROCm 5.2, to 702, for ROCm 7.2"
#endif

typedef int8_t HSAint8;
typedef int16_t HSAint16;
typedef int32_t HSAint32;
typedef int64_t HSAint64;
typedef uint8_t HSAuint8;
typedef uint16_t HSAuint16;
typedef uint32_t HSAuint32;
typedef uint64_t HSAuint64;

typedef void* HSA_HANDLE;
typedef void* HsaAMDGPUDeviceHandle; /* libdrm's amdgpu_device_handle */

#define INVALID_NODEID 0xFFFFFFFF
#define INVALID_PID 0xFFFFFFFF
#define INVALID_QUEUEID 0xFFFFFFFFFFFFFFFFULL

typedef enum _HSAKMT_STATUS {
  HSAKMT_STATUS_SUCCESS = 0,
  HSAKMT_STATUS_ERROR = 1, /* set HSAKMT_DEBUG_LEVEL=3 to see the cause */
  HSAKMT_STATUS_DRIVER_MISMATCH = 2,
  HSAKMT_STATUS_INVALID_PARAMETER = 3,
  HSAKMT_STATUS_INVALID_HANDLE = 4,
  HSAKMT_STATUS_INVALID_NODE_UNIT = 5,
  HSAKMT_STATUS_NO_MEMORY = 6,
  HSAKMT_STATUS_BUFFER_TOO_SMALL = 7,
  HSAKMT_STATUS_NOT_IMPLEMENTED = 10,
  HSAKMT_STATUS_NOT_SUPPORTED = 11,
  HSAKMT_STATUS_UNAVAILABLE = 12, /* a later attempt may work */
  HSAKMT_STATUS_OUT_OF_RESOURCES = 13,
  HSAKMT_STATUS_KERNEL_IO_CHANNEL_NOT_OPENED = 20,
  HSAKMT_STATUS_KERNEL_COMMUNICATION_ERROR = 21,
  HSAKMT_STATUS_KERNEL_ALREADY_OPENED = 22,
  HSAKMT_STATUS_HSAMMU_UNAVAILABLE = 23,
  HSAKMT_STATUS_WAIT_FAILURE = 30,
  HSAKMT_STATUS_WAIT_TIMEOUT = 31,
  HSAKMT_STATUS_MEMORY_ALREADY_REGISTERED = 35,
  HSAKMT_STATUS_MEMORY_NOT_REGISTERED = 36,
  HSAKMT_STATUS_MEMORY_ALIGNMENT = 37
} HSAKMT_STATUS;

typedef struct _HsaVersionInfo {
  HSAuint32 KernelInterfaceMajorVersion;
  HSAuint32 KernelInterfaceMinorVersion;
} HsaVersionInfo;

typedef struct _HsaClockCounters {
  HSAuint64 GPUClockCounter;
  HSAuint64 CPUClockCounter;
  HSAuint64 SystemClockCounter; /* CLOCK_BOOTTIME */
  HSAuint64 SystemClockFrequencyHz;
} HsaClockCounters;

typedef enum _HSA_DEVICE { HSA_DEVICE_CPU = 0, HSA_DEVICE_GPU = 1, MAX_HSA_DEVICE = 2 } HSA_DEVICE;

/* ---- Memory ---- */

typedef enum _HSA_PAGE_SIZE {
  HSA_PAGE_SIZE_4KB = 0,
  HSA_PAGE_SIZE_64KB = 1,
  HSA_PAGE_SIZE_2MB = 2,
  HSA_PAGE_SIZE_1GB = 3
} HSA_PAGE_SIZE;

typedef enum _HSA_CACHING_TYPE {
  HSA_CACHING_CACHED = 0,
  HSA_CACHING_NONCACHED = 1,
  HSA_CACHING_WRITECOMBINED = 2,
  HSA_CACHING_RESERVED = 3,
  HSA_CACHING_NUM_CACHING = 4,
  HSA_CACHING_SIZE = 0xFFFFFFFF
} HSA_CACHING_TYPE;

/* Bits without a comment are stored and reported back, and change nothing. */
typedef struct _HsaMemFlags {
  union {
    struct {
      unsigned int NonPaged : 1; /* VRAM on a GPU node, pinned host memory on a CPU node */
      unsigned int CachePolicy : 2;
      unsigned int ReadOnly : 1;     /* for GPUs */
      unsigned int PageSize : 2;     /* an HSA_PAGE_SIZE that divides the size */
      unsigned int HostAccess : 1;   /* give non-paged memory a CPU mapping */
      unsigned int NoSubstitute : 1; /* never use another NUMA node */
      unsigned int GDSMemory : 1;
      unsigned int Scratch : 1; /* reserve the GPU's scratch range; mapping a part backs it */
      unsigned int AtomicAccessFull : 1;
      unsigned int AtomicAccessPartial : 1;
      unsigned int ExecuteAccess : 1;    /* matters only where the GPU uses the CPU's page tables */
      unsigned int CoarseGrain : 1;      /* coherent only between dispatches */
      unsigned int AQLQueueMemory : 1;   /* GPUs see the pages twice in a row */
      unsigned int FixedAddress : 1;     /* the caller chooses the address */
      unsigned int NoNUMABind : 1;       /* leave placement to the process's policy */
      unsigned int Uncached : 1;         /* bypass GPU caches */
      unsigned int NoAddress : 1;        /* VRAM only; the result is a handle */
      unsigned int OnlyAddress : 1;      /* addresses only, without memory */
      unsigned int ExtendedCoherent : 1; /* atomics are coherent across the system */
      unsigned int GTTAccess : 1;        /* host memory that the given GPU owns */
      unsigned int Contiguous : 1;       /* physically, if possible */
      unsigned int ExecuteBlit : 1;
      unsigned int Reserved : 8;
    } ui32;
    HSAuint32 Value;
  };
} HsaMemFlags;

/* Hints, none of which a driver uses. */
typedef struct _HsaMemMapFlags {
  union {
    struct {
      unsigned int Reserved1 : 1;
      unsigned int CachePolicy : 2;
      unsigned int ReadOnly : 1;
      unsigned int PageSize : 2;
      unsigned int HostAccess : 1;
      unsigned int Migrate : 1;
      unsigned int Probe : 1;
      unsigned int Reserved : 23;
    } ui32;
    HSAuint32 Value;
  };
} HsaMemMapFlags;

typedef enum _HSA_POINTER_TYPE {
  HSA_POINTER_UNKNOWN = 0,
  HSA_POINTER_ALLOCATED = 1,
  HSA_POINTER_REGISTERED_USER = 2,
  HSA_POINTER_REGISTERED_GRAPHICS = 3,
  HSA_POINTER_REGISTERED_SHARED = 4,
  HSA_POINTER_RESERVED_ADDR = 5
} HSA_POINTER_TYPE;

/* Describes the whole allocation. The library owns the two arrays. */
typedef struct _HsaPointerInfo {
  HSA_POINTER_TYPE Type;
  HSAuint32 Node;
  HsaMemFlags MemFlags;
  void* CPUAddress;
  HSAuint64 GPUAddress;
  HSAuint64 SizeInBytes;
  HSAuint32 NRegisteredNodes;
  HSAuint32 NMappedNodes;
  const HSAuint32* RegisteredNodes;
  const HSAuint32* MappedNodes;
  void* UserData;
} HsaPointerInfo;

typedef struct _HsaMemoryRange {
  void* MemoryAddress;
  HSAuint64 SizeInBytes;
} HsaMemoryRange;

/* Plain data, to be sent to another process. */
typedef HSAuint32 HsaSharedMemoryHandle[8];

typedef struct _HsaGraphicsResourceInfo {
  void* MemoryAddress;
  HSAuint64 SizeInBytes;
  const void* Metadata; /* valid until the buffer is deregistered */
  HSAuint32 MetadataSizeInBytes;
  union {
    HSAuint32 NodeId; /* the exporter */
    HSAuint32 Reserved;
  };
} HsaGraphicsResourceInfo;

/* How hsaKmtRegisterGraphicsHandleToNodesExt() imports a buffer. */
typedef union {
  HSAuint32 Value;
  struct {
    unsigned int requiresVAddr : 1; /* give it addresses even if no nodes are named */
  } ui32;
} HSA_REGISTER_MEM_FLAGS;

/* The direction of hsaKmtAisReadWriteFile(), as seen from the file. */
typedef enum _HsaAisFlags { HSA_AIS_READ = 1, HSA_AIS_WRITE = 2 } HsaAisFlags;

/* The caller gives the two arrays and their lengths, and gets back how much was filled. */
typedef struct _HsaGpuTileConfig {
  HSAuint32* TileConfig;
  HSAuint32* MacroTileConfig;
  HSAuint32 NumTileConfigs;
  HSAuint32 NumMacroTileConfigs;
  HSAuint32 GbAddrConfig;
  HSAuint32 NumBanks;
  HSAuint32 NumRanks;
  HSAuint32 Reserved[7];
} HsaGpuTileConfig;

/* ---- Shared virtual memory ---- */

typedef enum _HSA_SVM_ATTR_TYPE {
  /* The value is a node. */
  HSA_SVM_ATTR_PREFERRED_LOC = 0, /* or INVALID_NODEID for no preference */
  HSA_SVM_ATTR_PREFETCH_LOC = 1,
  HSA_SVM_ATTR_ACCESS = 2,
  HSA_SVM_ATTR_ACCESS_IN_PLACE = 3,
  HSA_SVM_ATTR_NO_ACCESS = 4,
  /* The value is a set of HSA_SVM_FLAGS. */
  HSA_SVM_ATTR_SET_FLAGS = 5,
  HSA_SVM_ATTR_CLR_FLAGS = 6,
  /* 2 to the power of the value is the number of pages that move together. */
  HSA_SVM_ATTR_GRANULARITY = 7
} HSA_SVM_ATTR_TYPE;

typedef enum _HSA_SVM_FLAGS {
  HSA_SVM_FLAG_HOST_ACCESS = 0x01,
  HSA_SVM_FLAG_COHERENT = 0x02,
  HSA_SVM_FLAG_HIVE_LOCAL = 0x04,
  HSA_SVM_FLAG_GPU_RO = 0x08,
  HSA_SVM_FLAG_GPU_EXEC = 0x10,
  HSA_SVM_FLAG_GPU_READ_MOSTLY = 0x20,
  HSA_SVM_FLAG_GPU_ALWAYS_MAPPED = 0x40,
  HSA_SVM_FLAG_EXT_COHERENT = 0x80
} HSA_SVM_FLAGS;

typedef struct _HSA_SVM_ATTRIBUTE {
  HSAuint32 type; /* an HSA_SVM_ATTR_TYPE */
  HSAuint32 value;
} HSA_SVM_ATTRIBUTE;

/* ---- Events ---- */

typedef HSAuint32 HSA_EVENTID;

typedef enum _HSA_EVENTTYPE {
  HSA_EVENTTYPE_SIGNAL = 0,
  HSA_EVENTTYPE_NODECHANGE = 1,
  HSA_EVENTTYPE_DEVICESTATECHANGE = 2,
  HSA_EVENTTYPE_HW_EXCEPTION = 3,
  HSA_EVENTTYPE_SYSTEM_EVENT = 4,
  HSA_EVENTTYPE_DEBUG_EVENT = 5,
  HSA_EVENTTYPE_PROFILE_EVENT = 6,
  HSA_EVENTTYPE_QUEUE_EVENT = 7,
  HSA_EVENTTYPE_MEMORY = 8,
  HSA_EVENTTYPE_MAXID = 9,
  HSA_EVENTTYPE_TYPE_SIZE = 0xFFFFFFFF
} HSA_EVENTTYPE;

typedef enum _HsaEventTimeout {
  HSA_EVENTTIMEOUT_IMMEDIATE = 0,
  HSA_EVENTTIMEOUT_INFINITE = 0xFFFFFFFF
} HsaEventTimeOut;

/* The creator's own data, carried along in the event. */
typedef struct _HsaSyncVar {
  union {
    void* UserData;
    HSAuint64 UserDataPtrValue;
  } SyncVar;
  HSAuint64 SyncVarSize;
} HsaSyncVar;

typedef struct _HsaEventDescriptor {
  HSA_EVENTTYPE EventType;
  HSAuint32 NodeId;
  HsaSyncVar SyncVar;
} HsaEventDescriptor;

typedef enum _HSA_EVENTID_MEMORYFLAGS {
  HSA_EVENTID_MEMORY_RECOVERABLE = 0,
  HSA_EVENTID_MEMORY_FATAL_PROCESS = 1,
  HSA_EVENTID_MEMORY_FATAL_VM = 2
} HSA_EVENTID_MEMORYFLAGS;

typedef struct _HsaAccessAttributeFailure {
  unsigned int NotPresent : 1;
  unsigned int ReadOnly : 1;
  unsigned int NoExecute : 1;
  unsigned int GpuAccess : 1;
  unsigned int ECC : 1;
  unsigned int Imprecise : 1; /* the address is only near the real one */
  unsigned int ErrorType : 3; /* 0 a plain fault, 1 SRAM ECC, 2 poisoned data, 3 a hang */
  unsigned int Reserved : 23;
} HsaAccessAttributeFailure;

typedef struct _HsaMemoryAccessFault {
  HSAuint32 NodeId;
  HSAuint64 VirtualAddress;
  HsaAccessAttributeFailure Failure;
  HSA_EVENTID_MEMORYFLAGS Flags;
} HsaMemoryAccessFault;

typedef enum _HSA_EVENTID_HW_EXCEPTION_CAUSE {
  HSA_EVENTID_HW_EXCEPTION_GPU_HANG = 0,
  HSA_EVENTID_HW_EXCEPTION_ECC = 1
} HSA_EVENTID_HW_EXCEPTION_CAUSE;

typedef struct _HsaHwException {
  HSAuint32 NodeId;
  HSAuint32 ResetType;
  HSAuint32 MemoryLost;
  HSA_EVENTID_HW_EXCEPTION_CAUSE ResetCause;
} HsaHwException;

typedef enum _HSA_EVENTTYPE_NODECHANGE_FLAGS {
  HSA_EVENTTYPE_NODECHANGE_ADD = 0,
  HSA_EVENTTYPE_NODECHANGE_REMOVE = 1,
  HSA_EVENTTYPE_NODECHANGE_SIZE = 0xFFFFFFFF
} HSA_EVENTTYPE_NODECHANGE_FLAGS;

typedef struct _HsaNodeChange {
  HSA_EVENTTYPE_NODECHANGE_FLAGS Flags;
} HsaNodeChange;

typedef enum _HSA_EVENTTYPE_DEVICESTATECHANGE_FLAGS {
  HSA_EVENTTYPE_DEVICESTATUSCHANGE_START = 0,
  HSA_EVENTTYPE_DEVICESTATUSCHANGE_STOP = 1,
  HSA_EVENTTYPE_DEVICESTATUSCHANGE_SIZE = 0xFFFFFFFF
} HSA_EVENTTYPE_DEVICESTATECHANGE_FLAGS;

typedef struct _HsaDeviceStateChange {
  HSAuint32 NodeId;
  HSA_DEVICE Device;
  HSA_EVENTTYPE_DEVICESTATECHANGE_FLAGS Flags;
} HsaDeviceStateChange;

typedef struct _HsaEventData {
  HSA_EVENTTYPE EventType;
  union { /* chosen by EventType */
    HsaSyncVar SyncVar;
    HsaNodeChange NodeChangeState;
    HsaDeviceStateChange DeviceState;
    HsaMemoryAccessFault MemoryAccessFault;
    HsaHwException HwException;
  } EventData;
  HSAuint64 HWData1; /* the event id again */
  HSAuint64 HWData2; /* the mailbox that a GPU writes before it interrupts, or 0 */
  HSAuint32 HWData3; /* what it sends with the interrupt */
} HsaEventData;

typedef struct _HsaEvent {
  HSA_EVENTID EventId;
  HsaEventData EventData;
} HsaEvent;

/* ---- Queues ---- */

typedef HSAuint64 HSA_QUEUEID;

/* Only the first five can be created. */
typedef enum _HSA_QUEUE_TYPE {
  HSA_QUEUE_COMPUTE = 1, /* PM4 packets */
  HSA_QUEUE_COMPUTE_AQL = 21,
  HSA_QUEUE_SDMA = 2,
  HSA_QUEUE_SDMA_XGMI = 5,
  HSA_QUEUE_SDMA_BY_ENG_ID = 6, /* on the engine that hsaKmtCreateQueueExt() is given */

  HSA_QUEUE_MULTIMEDIA_DECODE = 3,
  HSA_QUEUE_MULTIMEDIA_ENCODE = 4,
  HSA_QUEUE_COMPUTE_OS = 11,
  HSA_QUEUE_SDMA_OS = 12,
  HSA_QUEUE_MULTIMEDIA_DECODE_OS = 13,
  HSA_QUEUE_MULTIMEDIA_ENCODE_OS = 14,
  HSA_QUEUE_DMA_AQL = 22,
  HSA_QUEUE_DMA_AQL_XGMI = 23,
  HSA_QUEUE_TYPE_SIZE = 0xFFFFFFFF
} HSA_QUEUE_TYPE;

/* This enum has both negative values and 0xffffffff, so it is 8 bytes wide. */
typedef enum _HSA_QUEUE_PRIORITY {
  HSA_QUEUE_PRIORITY_MINIMUM = -3,
  HSA_QUEUE_PRIORITY_LOW = -2,
  HSA_QUEUE_PRIORITY_BELOW_NORMAL = -1,
  HSA_QUEUE_PRIORITY_NORMAL = 0,
  HSA_QUEUE_PRIORITY_ABOVE_NORMAL = 1,
  HSA_QUEUE_PRIORITY_HIGH = 2,
  HSA_QUEUE_PRIORITY_MAXIMUM = 3,
  HSA_QUEUE_PRIORITY_NUM_PRIORITY = 4,
  HSA_QUEUE_PRIORITY_SIZE = 0xFFFFFFFF
} HSA_QUEUE_PRIORITY;

/* The caller supplies the read and write pointers of an AQL queue, and receives those of others. */
typedef struct _HsaQueueResource {
  HSA_QUEUEID QueueId;
  union {
    HSAuint32* Queue_DoorBell;
    HSAuint64* Queue_DoorBell_aql;
    HSAuint64 QueueDoorBell;
  };
  union {
    HSAuint32* Queue_write_ptr;
    HSAuint64* Queue_write_ptr_aql;
    HSAuint64 QueueWptrValue;
  };
  union {
    HSAuint32* Queue_read_ptr;
    HSAuint64* Queue_read_ptr_aql;
    HSAuint64 QueueRptrValue;
  };
  volatile HSAint64* ErrorReason; /* in: where HSA_EC_MASK() bits are to be set */
} HsaQueueResource;

/* The start of a queue's context-save area. Offsets count bytes from this header. */
typedef struct {
  HSAuint32 ControlStackOffset;
  HSAuint32 ControlStackSize;
  HSAuint32 WaveStateOffset;
  HSAuint32 WaveStateSize;
  HSAuint32 DebugOffset;
  HSAuint32 DebugSize;
  volatile HSAint64* ErrorReason;
  HSAuint32 ErrorEventId;
  HSAuint32 Reserved1;
} HsaUserContextSaveAreaHeader;

typedef struct {
  HSAuint32 QueueDetailError;
  HSAuint32 QueueTypeExtended;
  HSAuint32 NumCUAssigned; /* the length of CUMaskInfo in bits */
  HSAuint32* CUMaskInfo;
  HSAuint32* UserContextSaveArea;
  HSAuint64 SaveAreaSizeInBytes;
  HSAuint32* ControlStackTop;
  HSAuint64 ControlStackUsedInBytes;
  HsaUserContextSaveAreaHeader* SaveAreaHeader;
  HSAuint64 Reserved2;
} HsaQueueInfo;

/* No call uses this. */
typedef struct _HsaQueueReport {
  HSAuint32 VMID;
  void* QueueAddress;
  HSAuint64 QueueSize;
} HsaQueueReport;

/* ---- Topology ---- */

#define HSA_PUBLIC_NAME_SIZE 64
#define HSA_CPU_SIBLINGS 256
#define HSA_PROCESSORID_ALL 0xFFFFFFFF

typedef struct _HsaSystemProperties {
  HSAuint32 NumNodes; /* node ids run from 0 to NumNodes - 1 */
  HSAuint32 PlatformOem;
  HSAuint32 PlatformId;
  HSAuint32 PlatformRev;
} HsaSystemProperties;

typedef union {
  HSAuint32 Value;
  struct {
    unsigned int HotPluggable : 1;
    unsigned int HSAMMUPresent : 1; /* the GPU can use the CPU's page tables */
    unsigned int SharedWithGraphics : 1;
    unsigned int QueueSizePowerOfTwo : 1;
    unsigned int QueueSize32bit : 1;
    unsigned int QueueIdleEvent : 1;
    unsigned int VALimit : 1;
    unsigned int WatchPointsSupported : 1;
    unsigned int WatchPointsTotalBits : 4; /* log2 of their number */
    unsigned int DoorbellType : 2;         /* 0 on gfx7, 1 on gfx8, 2 from gfx9 on */
    unsigned int AQLQueueDoubleMap : 1;
    unsigned int DebugTrapSupported : 1;
    unsigned int WaveLaunchTrapOverrideSupported : 1;
    unsigned int WaveLaunchModeSupported : 1;
    unsigned int PreciseMemoryOperationsSupported : 1;
    unsigned int DEPRECATED_SRAM_EDCSupport : 1;
    unsigned int Mem_EDCSupport : 1;
    unsigned int RASEventNotify : 1;
    unsigned int ASICRevision : 4;
    unsigned int SRAM_EDCSupport : 1;
    unsigned int SVMAPISupported : 1;
    unsigned int CoherentHostAccess : 1;
    unsigned int DebugSupportedFirmware : 1;
#if HSAKMT_ROCM_RELEASE >= 604
    unsigned int PreciseALUOperationsSupported : 1;
    unsigned int PerQueueResetSupported : 1; /* a hung compute queue can be reset alone */
#elif HSAKMT_ROCM_RELEASE >= 603
    unsigned int PreciseALUOperationsSupported : 1;
    unsigned int Reserved : 1;
#else
    unsigned int Reserved : 2;
#endif
  } ui32;
} HSA_CAPABILITY;

/* The capabilities that came after HSA_CAPABILITY was full. */
typedef union {
  HSAuint32 Value;
  struct {
    unsigned int PerSDMAQueueResetSupported : 1; /* a hung SDMA queue can be reset alone */
    unsigned int Reserved : 31;
  } ui32;
} HSA_CAPABILITY2;

/* gfx90a is Major 9, Minor 0, Stepping 10. */
typedef union {
  HSAuint32 Value;
  struct {
    unsigned int uCode : 10; /* compute firmware version */
    unsigned int Major : 6;
    unsigned int Minor : 8;
    unsigned int Stepping : 8;
  } ui32;
} HSA_ENGINE_ID;

typedef union {
  HSAuint32 Value;
  struct {
    unsigned int uCodeSDMA : 10;
    unsigned int uCodeRes : 10;
    unsigned int Reserved : 12;
  };
} HSA_ENGINE_VERSION;

typedef union {
  HSAuint64 Value;
  struct {
    HSAuint64 WatchAddrMaskLoBit : 4;
    HSAuint64 WatchAddrMaskHiBit : 6;
    HSAuint64 DispatchInfoAlwaysValid : 1;
    HSAuint64 AddressWatchpointShareKind : 1;
    HSAuint64 Reserved : 52;
  };
} HSA_DEBUG_PROPERTIES;

/* Describes a node. Its layout depends on HSAKMT_ROCM_RELEASE. */
typedef struct _HsaNodeProperties {
  HSAuint32 NumCPUCores;
  HSAuint32 NumFComputeCores; /* SIMDs; 0 on a CPU node */
#if HSAKMT_ROCM_RELEASE >= 604
  HSAuint32 NumNeuralCores; /* always 0: neural processors have another driver */
#endif
  HSAuint32 NumMemoryBanks;
  HSAuint32 NumCaches;
  HSAuint32 NumIOLinks;
  HSAuint32 CComputeIdLo; /* APIC id of the first CPU */
  HSAuint32 FComputeIdLo; /* id of the first SIMD */
  HSA_CAPABILITY Capability;
#if HSAKMT_ROCM_RELEASE >= 700
  HSA_CAPABILITY2 Capability2;
#endif
  HSAuint32 MaxWavesPerSIMD;
  HSAuint32 LDSSizeInKB;
  HSAuint32 GDSSizeInKB;
  HSAuint32 WaveFrontSize;
  HSAuint32 NumShaderBanks; /* shader engines */
  HSAuint32 NumArrays;      /* in each engine */
  HSAuint32 NumCUPerArray;
  HSAuint32 NumSIMDPerCU;
  HSAuint32 MaxSlotsScratchCU;
  HSA_ENGINE_ID EngineId; /* before 6.3, HSA_OVERRIDE_GFX_VERSION changes this */
#if HSAKMT_ROCM_RELEASE >= 603
  HSA_ENGINE_ID OverrideEngineId; /* from HSA_OVERRIDE_GFX_VERSION, or 0 */
#endif
  HSAuint16 VendorId;
  HSAuint16 DeviceId;
  HSAuint32 LocationId; /* PCI bus << 8 | device << 3 | function */
  HSAuint64 LocalMemSize;
  HSAuint32 MaxEngineClockMhzFCompute;
  HSAuint32 MaxEngineClockMhzCCompute;
  HSAint32 DrmRenderMinor;
  HSAuint16 MarketingName[HSA_PUBLIC_NAME_SIZE]; /* UTF-16 */
  HSAuint8 AMDName[HSA_PUBLIC_NAME_SIZE];
  HSA_ENGINE_VERSION uCodeEngineVersions;
  HSA_DEBUG_PROPERTIES DebugProperties;
  HSAuint64 HiveID; /* equal and not 0 for GPUs that XGMI joins */
  HSAuint32 NumSdmaEngines;
  HSAuint32 NumSdmaXgmiEngines;
  HSAuint8 NumSdmaQueuesPerEngine;
  HSAuint8 NumCpQueues;
  HSAuint8 NumGws;
  union {
    HSAuint8 Integrated;
    HSAuint8 Reserved2;
  };
  HSAuint32 Domain; /* PCI */
  HSAuint64 UniqueID;
  HSAuint32 VGPRSizePerCU; /* bytes */
  HSAuint32 SGPRSizePerCU;
  union {
    struct {
      HSAuint32 NumXcc;   /* compute dies; at least 1 on a GPU */
      HSAuint32 KFDGpuID; /* the driver's name for the GPU */
      HSAuint32 FamilyID; /* AMDGPU_FAMILY_* */
    };
    HSAuint8 Reserved[12];
  };
#if HSAKMT_ROCM_RELEASE >= 702
  HSAuint32 CwsrSize;     /* bytes of a queue's save area for each die; 0 if the driver is silent */
  HSAuint32 CtlStackSize; /* how many of them are the control stack */
#endif
} HsaNodeProperties;

typedef enum _HSA_HEAPTYPE {
  HSA_HEAPTYPE_SYSTEM = 0,
  HSA_HEAPTYPE_FRAME_BUFFER_PUBLIC = 1,  /* VRAM that the CPU can reach */
  HSA_HEAPTYPE_FRAME_BUFFER_PRIVATE = 2, /* VRAM that it cannot */
  HSA_HEAPTYPE_GPU_GDS = 3,
  HSA_HEAPTYPE_GPU_LDS = 4,
  HSA_HEAPTYPE_GPU_SCRATCH = 5,
  HSA_HEAPTYPE_DEVICE_SVM = 6, /* the addresses that allocations come from */
  HSA_HEAPTYPE_MMIO_REMAP = 7, /* the page of HDP flush registers */
  HSA_HEAPTYPE_NUMHEAPTYPES = 8,
  HSA_HEAPTYPE_SIZE = 0xFFFFFFFF
} HSA_HEAPTYPE;

typedef union {
  HSAuint32 MemoryProperty;
  struct {
    unsigned int HotPluggable : 1;
    unsigned int NonVolatile : 1;
    unsigned int Reserved : 30;
  } ui32;
} HSA_MEMORYPROPERTY;

typedef struct _HsaMemoryProperties {
  HSA_HEAPTYPE HeapType;
  union {
    HSAuint64 SizeInBytes;
    struct {
      HSAuint32 SizeInBytesLow;
      HSAuint32 SizeInBytesHigh;
    } ui32;
  };
  HSA_MEMORYPROPERTY Flags;
  HSAuint32 Width;              /* of the bus, in bits */
  HSAuint32 MemoryClockMax;     /* MHz */
  HSAuint64 VirtualBaseAddress; /* 0 unless the heap is a range of addresses */
} HsaMemoryProperties;

typedef union {
  HSAuint32 Value;
  struct {
    unsigned int Data : 1;
    unsigned int Instruction : 1;
    unsigned int CPU : 1;
    unsigned int HSACU : 1;
    unsigned int Reserved : 28;
  } ui32;
} HsaCacheType;

/* The tag is spelled as in AMD's header, because it is part of callers' C++ symbol names. */
typedef struct _HaCacheProperties {
  HSAuint32 ProcessorIdLow;
  HSAuint32 CacheLevel;
  HSAuint32 CacheSize; /* bytes on a CPU, KiB on a GPU */
  HSAuint32 CacheLineSize;
  HSAuint32 CacheLinesPerTag;
  HSAuint32 CacheAssociativity;
  HSAuint32 CacheLatency;
  HsaCacheType CacheType;
  HSAuint32 SiblingMap[HSA_CPU_SIBLINGS]; /* 1 for each sharer; CPUs go by APIC id */
} HsaCacheProperties;

typedef struct _HsaCComputeProperties {
  HSAuint32 SiblingMap[HSA_CPU_SIBLINGS];
} HsaCComputeProperties;

typedef enum _HSA_IOLINKTYPE {
  HSA_IOLINKTYPE_UNDEFINED = 0,
  HSA_IOLINKTYPE_HYPERTRANSPORT = 1,
  HSA_IOLINKTYPE_PCIEXPRESS = 2,
  HSA_IOLINKTYPE_AMBA = 3,
  HSA_IOLINKTYPE_MIPI = 4,
  HSA_IOLINK_TYPE_QPI_1_1 = 5,
  HSA_IOLINK_TYPE_RESERVED1 = 6,
  HSA_IOLINK_TYPE_RESERVED2 = 7,
  HSA_IOLINK_TYPE_RAPID_IO = 8,
  HSA_IOLINK_TYPE_INFINIBAND = 9,
  HSA_IOLINK_TYPE_RESERVED3 = 10,
  HSA_IOLINK_TYPE_XGMI = 11,
  HSA_IOLINK_TYPE_XGOP = 12,
  HSA_IOLINK_TYPE_GZ = 13,
  HSA_IOLINK_TYPE_ETHERNET_RDMA = 14,
  HSA_IOLINK_TYPE_RDMA_OTHER = 15,
  HSA_IOLINK_TYPE_OTHER = 16,
  HSA_IOLINKTYPE_NUMIOLINKTYPES = 17,
  HSA_IOLINKTYPE_SIZE = 0xFFFFFFFF
} HSA_IOLINKTYPE;

typedef union {
  HSAuint32 LinkProperty;
  struct {
    unsigned int Override : 1; /* the other bits count only when this one is set */
    unsigned int NonCoherent : 1;
    unsigned int NoAtomics32bit : 1;
    unsigned int NoAtomics64bit : 1;
    unsigned int NoPeerToPeerDMA : 1;
    unsigned int Reserved : 27;
  } ui32;
} HSA_LINKPROPERTY;

typedef struct _HsaIoLinkProperties {
  HSA_IOLINKTYPE IoLinkType;
  HSAuint32 VersionMajor;
  HSAuint32 VersionMinor;
  HSAuint32 NodeFrom;
  HSAuint32 NodeTo;
  HSAuint32 Weight;         /* a distance: less is nearer */
  HSAuint32 MinimumLatency; /* ns */
  HSAuint32 MaximumLatency;
  HSAuint32 MinimumBandwidth; /* MB/s */
  HSAuint32 MaximumBandwidth;
  HSAuint32 RecTransferSize;
#if HSAKMT_ROCM_RELEASE >= 603
  HSAuint32 RecSdmaEngIdMask; /* a bit for each SDMA engine that is fastest on this link */
#endif
  HSA_LINKPROPERTY Flags;
} HsaIoLinkProperties;

/* ---- The event stream of hsaKmtOpenSMI() ---- */

#define HSA_SMI_EVENT_MSG_SIZE 96
#define HSA_SMI_EVENT_MASK_FROM_INDEX(i) (1ULL << ((i)-1))

typedef enum _HSA_SMI_EVENT {
  HSA_SMI_EVENT_NONE = 0,
  HSA_SMI_EVENT_VMFAULT = 1,
  HSA_SMI_EVENT_THERMAL_THROTTLE = 2,
  HSA_SMI_EVENT_GPU_PRE_RESET = 3,
  HSA_SMI_EVENT_GPU_POST_RESET = 4,
  HSA_SMI_EVENT_MIGRATE_START = 5,
  HSA_SMI_EVENT_MIGRATE_END = 6,
  HSA_SMI_EVENT_PAGE_FAULT_START = 7,
  HSA_SMI_EVENT_PAGE_FAULT_END = 8,
  HSA_SMI_EVENT_QUEUE_EVICTION = 9,
  HSA_SMI_EVENT_QUEUE_RESTORE = 10,
  HSA_SMI_EVENT_UNMAP_FROM_GPU = 11,
  HSA_SMI_EVENT_INDEX_MAX = 12,
  HSA_SMI_EVENT_ALL_PROCESS = 64 /* not an event: lets root see other processes' events */
} HSA_EVENT_TYPE;

typedef enum _HSA_MIGRATE_TRIGGERS {
  HSA_MIGRATE_TRIGGER_PREFETCH = 0,
  HSA_MIGRATE_TRIGGER_PAGEFAULT_GPU = 1,
  HSA_MIGRATE_TRIGGER_PAGEFAULT_CPU = 2,
  HSA_MIGRATE_TRIGGER_TTM_EVICTION = 3
} HSA_MIGRATE_TRIGGERS;

typedef enum _HSA_SVM_UNMAP_TRIGGERS {
  HSA_SVM_UNMAP_TRIGGER_MMU_NOTIFY = 0,
  HSA_SVM_UNMAP_TRIGGER_MMU_NOTIFY_MIGRATE = 1,
  HSA_SVM_UNMAP_TRIGGER_UNMAP_FROM_CPU = 2
} HSA_SVM_UNMAP_TRIGGERS;

typedef enum _HSA_QUEUE_EVICTION_TRIGGERS {
  HSA_QUEUE_EVICTION_TRIGGER_SVM = 0,
  HSA_QUEUE_EVICTION_TRIGGER_USERPTR = 1,
  HSA_QUEUE_EVICTION_TRIGGER_TTM = 2,
  HSA_QUEUE_EVICTION_TRIGGER_SUSPEND = 3,
  HSA_QUEUE_EVICTION_CRIU_CHECKPOINT = 4,
  HSA_QUEUE_EVICTION_CRIU_RESTORE = 5
} HSA_QUEUE_EVICTION_TRIGGERS;

/* ---- Profiling ---- */

typedef HSAuint32 HsaPcSamplingTraceId;

typedef enum _HSA_PC_SAMPLING_METHOD_KIND {
  HSA_PC_SAMPLING_METHOD_KIND_HOSTTRAP_V1 = 1,
  HSA_PC_SAMPLING_METHOD_KIND_STOCHASTIC_V1 = 2
} HSA_PC_SAMPLING_METHOD_KIND;

typedef enum _HSA_PC_SAMPLING_UNITS {
  HSA_PC_SAMPLING_UNIT_INTERVAL_MICROSECONDS = 0,
  HSA_PC_SAMPLING_UNIT_INTERVAL_CYCLES = 1,
  HSA_PC_SAMPLING_UNIT_INTERVAL_INSTRUCTIONS = 2
} HSA_PC_SAMPLING_UNIT_INTERVAL;

typedef struct _HsaPcSamplingInfo {
  HSAuint64 value; /* the interval between samples, in `units` */
  HSAuint64 value_min;
  HSAuint64 value_max;
  HSAuint64 flags;
  HSA_PC_SAMPLING_METHOD_KIND method;
  HSA_PC_SAMPLING_UNIT_INTERVAL units;
} HsaPcSamplingInfo;

#ifdef DEFINE_GUID
#define HSA_UUID GUID
#define HSA_DEFINE_UUID DEFINE_GUID
#else
typedef struct _HSA_UUID {
  HSAuint32 Data1;
  HSAuint16 Data2;
  HSAuint16 Data3;
  HSAuint8 Data4[8];
} HSA_UUID;
#define HSA_DEFINE_UUID(name, a, b, c, ...) static const HSA_UUID name = {a, b, c, {__VA_ARGS__}}
#endif

/* The hardware blocks that have counters. */
HSA_DEFINE_UUID(HSA_PROFILEBLOCK_AMD_CB, 0x9ba429c6, 0xaf2d, 0x4b38, 0xb3, 0x49, 0x15, 0x72, 0x71,
                0xbe, 0xac, 0x6a);
HSA_DEFINE_UUID(HSA_PROFILEBLOCK_AMD_CPF, 0x2b0ad2b5, 0x1c43, 0x4f46, 0xa7, 0xbc, 0xe1, 0x19, 0x41,
                0x1e, 0xa6, 0xc9);
HSA_DEFINE_UUID(HSA_PROFILEBLOCK_AMD_CPG, 0x590ec94d, 0x20f0, 0x448f, 0x8d, 0xff, 0x31, 0x6c, 0x67,
                0x9d, 0xe7, 0xff);
HSA_DEFINE_UUID(HSA_PROFILEBLOCK_AMD_DB, 0x3d1a47fc, 0x0013, 0x4ed4, 0x83, 0x06, 0x82, 0x2c, 0xa0,
                0xb7, 0xa6, 0xc2);
HSA_DEFINE_UUID(HSA_PROFILEBLOCK_AMD_GDS, 0xf59276ec, 0x2526, 0x4bf8, 0x8e, 0xc0, 0x11, 0x8f, 0x77,
                0x70, 0x0d, 0xc9);
HSA_DEFINE_UUID(HSA_PROFILEBLOCK_AMD_GRBM, 0x8f00933c, 0xc33d, 0x4801, 0x97, 0xb7, 0x70, 0x07, 0xf7,
                0x85, 0x73, 0xad);
HSA_DEFINE_UUID(HSA_PROFILEBLOCK_AMD_GRBMSE, 0x34ebd8d7, 0x7c8b, 0x4d15, 0x88, 0xfa, 0x0e, 0x4e,
                0x4a, 0xf5, 0x9a, 0xc1);
HSA_DEFINE_UUID(HSA_PROFILEBLOCK_AMD_IA, 0x34276944, 0x4264, 0x4fcd, 0x9d, 0x6e, 0xae, 0x26, 0x45,
                0x82, 0xec, 0x51);
HSA_DEFINE_UUID(HSA_PROFILEBLOCK_AMD_IOMMUV2, 0x80969879, 0xb0f6, 0x4be6, 0x97, 0xf6, 0x6a, 0x63,
                0x00, 0xf5, 0x10, 0x1d);
HSA_DEFINE_UUID(HSA_PROFILEBLOCK_AMD_KERNEL_DRIVER, 0xea9b5ae1, 0x6c3f, 0x44b3, 0x89, 0x54, 0xda,
                0xf0, 0x75, 0x65, 0xa9, 0x0a);
HSA_DEFINE_UUID(HSA_PROFILEBLOCK_AMD_MC, 0x13900b57, 0x4956, 0x4d98, 0x81, 0xd0, 0x68, 0x52, 0x19,
                0x37, 0xf5, 0x9c);
HSA_DEFINE_UUID(HSA_PROFILEBLOCK_AMD_PASC, 0xb0e7fb5d, 0x0efc, 0x4744, 0xb5, 0x16, 0x5d, 0x23, 0xdc,
                0x1f, 0xd5, 0x6c);
HSA_DEFINE_UUID(HSA_PROFILEBLOCK_AMD_PASU, 0x9a152b6a, 0x1fad, 0x45f2, 0xa5, 0xbf, 0xf1, 0x63, 0x82,
                0x6b, 0xd0, 0xcd);
HSA_DEFINE_UUID(HSA_PROFILEBLOCK_AMD_SPI, 0xeda81044, 0xd62c, 0x47eb, 0xaf, 0x89, 0x4f, 0x6f, 0xbf,
                0x3b, 0x38, 0xe0);
HSA_DEFINE_UUID(HSA_PROFILEBLOCK_AMD_SQ, 0xb5c396b6, 0xd310, 0x47e4, 0x86, 0xfc, 0x5c, 0xc3, 0x04,
                0x3a, 0xf5, 0x08);
HSA_DEFINE_UUID(HSA_PROFILEBLOCK_AMD_SRBM, 0x9f8040e0, 0x6830, 0x4019, 0xac, 0xc8, 0x46, 0x3c, 0x9e,
                0x44, 0x5b, 0x89);
HSA_DEFINE_UUID(HSA_PROFILEBLOCK_AMD_SX, 0xbdb8d737, 0x43cc, 0x4162, 0xbe, 0x52, 0x51, 0xcf, 0xb8,
                0x47, 0xbe, 0xaf);
HSA_DEFINE_UUID(HSA_PROFILEBLOCK_AMD_TA, 0xc01ee43d, 0xad92, 0x44b1, 0x8a, 0xb9, 0xbe, 0x5e, 0x69,
                0x6c, 0xee, 0xa7);
HSA_DEFINE_UUID(HSA_PROFILEBLOCK_AMD_TCA, 0x333e393f, 0xe147, 0x4f49, 0xa6, 0xd1, 0x60, 0x91, 0x4c,
                0x70, 0x86, 0xb0);
HSA_DEFINE_UUID(HSA_PROFILEBLOCK_AMD_TCC, 0x848ce855, 0xd805, 0x4566, 0xa8, 0xab, 0x73, 0xe8, 0x84,
                0xcc, 0x6b, 0xff);
HSA_DEFINE_UUID(HSA_PROFILEBLOCK_AMD_TCP, 0xe10a013b, 0x17d4, 0x4bf5, 0xb0, 0x89, 0x42, 0x95, 0x91,
                0x05, 0x9b, 0x60);
HSA_DEFINE_UUID(HSA_PROFILEBLOCK_AMD_TCS, 0x4126245c, 0x4d96, 0x4d1a, 0x8a, 0xed, 0xa9, 0x39, 0xd4,
                0xcc, 0x8e, 0xc9);
HSA_DEFINE_UUID(HSA_PROFILEBLOCK_AMD_TD, 0x7d7c0fe4, 0xfe41, 0x4fea, 0x92, 0xc9, 0x45, 0x44, 0xd7,
                0x70, 0x6d, 0xc6);
HSA_DEFINE_UUID(HSA_PROFILEBLOCK_AMD_VGT, 0x0b6a8cb7, 0x7a01, 0x409f, 0xa2, 0x2c, 0x30, 0x14, 0x85,
                0x4f, 0x13, 0x59);
HSA_DEFINE_UUID(HSA_PROFILEBLOCK_AMD_WD, 0x0e176789, 0x46ed, 0x4b02, 0x97, 0x2a, 0x91, 0x6d, 0x2f,
                0xac, 0x24, 0x4a);

typedef enum _HSA_PROFILE_TYPE {
  HSA_PROFILE_TYPE_PRIVILEGED_IMMEDIATE = 0, /* read through a trace */
  HSA_PROFILE_TYPE_PRIVILEGED_STREAMING = 1,
  HSA_PROFILE_TYPE_NONPRIV_IMMEDIATE = 2, /* read with packets on a queue */
  HSA_PROFILE_TYPE_NONPRIV_STREAMING = 3,
  HSA_PROFILE_TYPE_NUM = 4,
  HSA_PROFILE_TYPE_SIZE = 0xFFFFFFFF
} HSA_PROFILE_TYPE;

typedef struct _HsaCounterFlags {
  union {
    struct {
      unsigned int Global : 1;
      unsigned int Resettable : 1;
      unsigned int ReadOnly : 1;
      unsigned int Stream : 1;
      unsigned int Reserved : 28;
    } ui32;
    HSAuint32 Value;
  };
} HsaCounterFlags;

typedef struct _HsaCounter {
  HSA_PROFILE_TYPE Type;
  HSAuint64 CounterId;
  HSAuint32 CounterSizeInBits;
  HSAuint64 CounterMask;
  HsaCounterFlags Flags;
  HSAuint32 BlockIndex;
} HsaCounter;

/* Counters really has NumCounters elements, and the next block follows the last of them. */
typedef struct _HsaCounterBlockProperties {
  HSA_UUID BlockId;
  HSAuint32 NumCounters;
  HSAuint32 NumConcurrent;
  HsaCounter Counters[1];
} HsaCounterBlockProperties;

typedef struct _HsaCounterProperties {
  HSAuint32 NumBlocks;
  HSAuint32 NumConcurrent;
  HsaCounterBlockProperties Blocks[1];
} HsaCounterProperties;

typedef HSAuint64 HSATraceId;

typedef struct _HsaPmcTraceRoot {
  HSAuint64 TraceBufferMinSizeBytes;
  HSAuint32 NumberOfPasses;
  HSATraceId TraceId;
} HsaPmcTraceRoot;

/* ---- Debugging ---- */

#define HSA_RUNTIME_ENABLE_CAPS_SUPPORTS_CORE_DUMP_MASK 0x80000000
#define HSA_EC_MASK(ecode) (1ULL << ((ecode)-1))

typedef enum _HSA_DBG_TRAP_EXCEPTION_CODE {
  HSA_DBG_EC_NONE = 0,
  HSA_DBG_EC_QUEUE_WAVE_ABORT = 1,
  HSA_DBG_EC_QUEUE_WAVE_TRAP = 2,
  HSA_DBG_EC_QUEUE_WAVE_MATH_ERROR = 3,
  HSA_DBG_EC_QUEUE_WAVE_ILLEGAL_INSTRUCTION = 4,
  HSA_DBG_EC_QUEUE_WAVE_MEMORY_VIOLATION = 5,
  HSA_DBG_EC_QUEUE_WAVE_APERTURE_VIOLATION = 6,
  HSA_DBG_EC_QUEUE_PACKET_DISPATCH_DIM_INVALID = 16,
  HSA_DBG_EC_QUEUE_PACKET_DISPATCH_GROUP_SEGMENT_SIZE_INVALID = 17,
  HSA_DBG_EC_QUEUE_PACKET_DISPATCH_CODE_INVALID = 18,
  HSA_DBG_EC_QUEUE_PACKET_RESERVED = 19,
  HSA_DBG_EC_QUEUE_PACKET_UNSUPPORTED = 20,
  HSA_DBG_EC_QUEUE_PACKET_DISPATCH_WORK_GROUP_SIZE_INVALID = 21,
  HSA_DBG_EC_QUEUE_PACKET_DISPATCH_REGISTER_INVALID = 22,
  HSA_DBG_EC_QUEUE_PACKET_VENDOR_UNSUPPORTED = 23,
  HSA_DBG_EC_QUEUE_PREEMPTION_ERROR = 30,
  HSA_DBG_EC_QUEUE_NEW = 31,
  HSA_DBG_EC_DEVICE_QUEUE_DELETE = 32,
  HSA_DBG_EC_DEVICE_MEMORY_VIOLATION = 33,
  HSA_DBG_EC_DEVICE_RAS_ERROR = 34,
  HSA_DBG_EC_DEVICE_FATAL_HALT = 35,
  HSA_DBG_EC_DEVICE_NEW = 36,
  HSA_DBG_EC_PROCESS_RUNTIME = 48,
  HSA_DBG_EC_PROCESS_DEVICE_REMOVE = 49,
  HSA_DBG_EC_MAX = 50
} HSA_DBG_TRAP_EXCEPTION_CODE;

typedef enum _HSA_DBG_TRAP_MASK {
  HSA_DBG_TRAP_MASK_FP_INVALID = 0x001,
  HSA_DBG_TRAP_MASK_FP_INPUT_DENOMAL = 0x002,
  HSA_DBG_TRAP_MASK_FP_DIVIDE_BY_ZERO = 0x004,
  HSA_DBG_TRAP_MASK_FP_OVERFLOW = 0x008,
  HSA_DBG_TRAP_MASK_FP_UNDERFLOW = 0x010,
  HSA_DBG_TRAP_MASK_FP_INEXACT = 0x020,
  HSA_DBG_TRAP_MASK_INT_DIVIDE_BY_ZERO = 0x040,
  HSA_DBG_TRAP_MASK_DBG_ADDRESS_WATCH = 0x080,
  HSA_DBG_TRAP_MASK_DBG_MEMORY_VIOLATION = 0x100
} HSA_DBG_TRAP_MASK;

typedef enum _HSA_DBG_TRAP_OVERRIDE {
  HSA_DBG_TRAP_OVERRIDE_OR = 0,
  HSA_DBG_TRAP_OVERRIDE_REPLACE = 1,
  HSA_DBG_TRAP_OVERRIDE_NUM = 2
} HSA_DBG_TRAP_OVERRIDE;

typedef enum _HSA_DBG_WAVE_LAUNCH_MODE {
  HSA_DBG_WAVE_LAUNCH_MODE_NORMAL = 0,
  HSA_DBG_WAVE_LAUNCH_MODE_HALT = 1,
  HSA_DBG_WAVE_LAUNCH_MODE_KILL = 2,
  HSA_DBG_WAVE_LAUNCH_MODE_SINGLE_STEP = 3,
  HSA_DBG_WAVE_LAUNCH_MODE_DISABLE = 4,
  HSA_DBG_WAVE_LAUNCH_MODE_NUM = 5
} HSA_DBG_WAVE_LAUNCH_MODE;

typedef enum _HSA_DEBUG_EVENT_TYPE {
  HSA_DEBUG_EVENT_TYPE_NONE = 0,
  HSA_DEBUG_EVENT_TYPE_TRAP = 1,
  HSA_DEBUG_EVENT_TYPE_VMFAULT = 2,
  HSA_DEBUG_EVENT_TYPE_TRAP_VMFAULT = 3
} HSA_DEBUG_EVENT_TYPE;

typedef enum HSA_DBG_NODE_CONTROL { HSA_DBG_NODE_CONTROL_FLAG_MAX = 1 } HSA_DBG_NODE_CONTROL;

/* The rest serves the first debugger interface, which Linux removed in 5.18. */

typedef enum _HSA_DBG_WATCH_MODE {
  HSA_DBG_WATCH_READ = 0,
  HSA_DBG_WATCH_NONREAD = 1,
  HSA_DBG_WATCH_ATOMIC = 2,
  HSA_DBG_WATCH_ALL = 3,
  HSA_DBG_WATCH_NUM = 4
} HSA_DBG_WATCH_MODE;

typedef enum _HSA_DBG_WAVEOP {
  HSA_DBG_WAVEOP_HALT = 1,
  HSA_DBG_WAVEOP_RESUME = 2,
  HSA_DBG_WAVEOP_KILL = 3,
  HSA_DBG_WAVEOP_DEBUG = 4,
  HSA_DBG_WAVEOP_TRAP = 5,
  HSA_DBG_NUM_WAVEOP = 5,
  HSA_DBG_MAX_WAVEOP = 0xFFFFFFFF
} HSA_DBG_WAVEOP;

typedef enum _HSA_DBG_WAVEMODE {
  HSA_DBG_WAVEMODE_SINGLE = 0,
  HSA_DBG_WAVEMODE_BROADCAST_PROCESS = 2,
  HSA_DBG_WAVEMODE_BROADCAST_PROCESS_CU = 3,
  HSA_DBG_NUM_WAVEMODE = 3,
  HSA_DBG_MAX_WAVEMODE = 0xFFFFFFFF
} HSA_DBG_WAVEMODE;

typedef enum _HSA_DBG_WAVEMSG_TYPE {
  HSA_DBG_WAVEMSG_AUTO = 0,
  HSA_DBG_WAVEMSG_USER = 1,
  HSA_DBG_WAVEMSG_ERROR = 2,
  HSA_DBG_NUM_WAVEMSG = 3,
  HSA_DBG_MAX_WAVEMSG = 0xFFFFFFFF
} HSA_DBG_WAVEMSG_TYPE;

typedef struct _HsaDbgWaveMsgAMDGen2 {
  HSAuint32 Value;
  HSAuint32 Reserved2;
} HsaDbgWaveMsgAMDGen2;

typedef union _HsaDbgWaveMessageAMD {
  HsaDbgWaveMsgAMDGen2 WaveMsgInfoGen2;
} HsaDbgWaveMessageAMD;

typedef struct _HsaDbgWaveMessage {
  void* MemoryVA;
  HsaDbgWaveMessageAMD DbgWaveMsg;
} HsaDbgWaveMessage;

#pragma pack(pop)

#ifdef __cplusplus
}
#endif

#endif /* KFDKIT_HSAKMTTYPES_H */
