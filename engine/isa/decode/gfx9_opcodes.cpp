// SPDX-License-Identifier: MIT
//
// The opcode numbers of gfx8 and gfx9, implemented or not. A test holds them against llvm-mc.
#include "engine/isa/decode/target.h"

namespace kfdkit::isa {
namespace {

constexpr OpcodeList kGfx9Lists[] = {
    {kEveryTarget, kSop2, R"(
        s_{add,sub}_u32 s_{add,sub}_i32 s_{addc,subb}_u32 s_{min,max}_{i32,u32}
        s_{cselect,and,or,xor,andn2,orn2,nand,nor,xnor,lshl,lshr}_{b32,b64} s_ashr_{i32,i64}
        s_bfm_{b32,b64} s_mul_i32 s_bfe_{u32,i32,u64,i64} s_cbranch_g_fork s_absdiff_i32
        s_rfe_restore_b64)"},
    {kGfx9, kSop2, "44 s_mul_hi_{u32,i32} s_lshl{1,2,3,4}_add_u32 s_pack_{ll,lh,hh}_b32_b16"},
    {kEveryTarget, kSopk, R"(
        s_{movk,cmovk}_i32 s_cmpk_{eq,lg,gt,ge,lt,le}_i32 s_cmpk_{eq,lg,gt,ge,lt,le}_u32
        s_{addk,mulk}_i32 s_cbranch_i_fork s_{getreg,setreg}_b32
        20 s_setreg_imm32_b32+)"},
    {kGfx9, kSopk, "21 s_call_b64"},
    {kEveryTarget, kSop1, R"(
        s_{mov,cmov,not,wqm,brev}_{b32,b64} s_{bcnt0,bcnt1,ff0,ff1,flbit}_i32_{b32,b64}
        s_flbit_i32{,_i64} s_sext_i32_{i8,i16} s_bitset{0,1}_{b32,b64}
        s_{getpc,setpc,swappc,rfe}_b64 s_{and,or,xor,andn2,orn2,nand,nor,xnor}_saveexec_b64
        s_{quadmask,movrels,movreld}_{b32,b64} s_cbranch_join 48 s_abs_i32 50 s_set_gpr_idx_idx)"},
    {kGfx9, kSop1, R"(
        51 s_{andn1,orn1}_saveexec_b64 s_{andn1,andn2}_wrexec_b64 s_bitreplicate_b64_b32)"},
    {kEveryTarget, kSopc, R"(
        s_cmp_{eq,lg,gt,ge,lt,le}_i32 s_cmp_{eq,lg,gt,ge,lt,le}_u32 s_bitcmp{0,1}_b32
        s_bitcmp{0,1}_b64 s_setvskip s_set_gpr_idx_on s_cmp_{eq,lg}_u64)"},
    {kEveryTarget, kSopp, R"(
        s_nop s_endpgm s_branch s_wakeup s_cbranch_{scc0,scc1,vccz,vccnz,execz,execnz} s_barrier
        s_setkill s_waitcnt s_sethalt s_sleep s_setprio s_sendmsg{,halt} s_trap s_icache_inv
        s_{inc,dec}perflevel s_ttracedata s_cbranch_cdbg{sys,user,sys_or_user,sys_and_user}
        s_endpgm_saved s_set_gpr_idx_{off,mode})"},
    {kGfx9, kSopp, "30 s_endpgm_ordered_ps_done"},
    {kEveryTarget, kSmem, R"(
        s_load_dword{,x2,x4,x8,x16} 8 s_buffer_load_dword{,x2,x4,x8,x16} 16 s_store_dword{,x2,x4}
        24 s_buffer_store_dword{,x2,x4} 32 s_dcache_{inv,wb,inv_vol,wb_vol} s_mem{time,realtime}
        s_atc_probe{,_buffer})"},
    {kGfx9, kSmem, R"(
        5 s_scratch_load_dword{,x2,x4} 21 s_scratch_store_dword{,x2,x4} 40 s_dcache_discard{,_x2}
        64 s_buffer_atomic_{swap,cmpswap,add,sub,smin,umin,smax,umax,and,or,xor,inc,dec}
        96 s_buffer_atomic_{swap,cmpswap,add,sub,smin,umin,smax,umax,and,or,xor,inc,dec}_x2
        128 s_atomic_{swap,cmpswap,add,sub,smin,umin,smax,umax,and,or,xor,inc,dec}
        160 s_atomic_{swap,cmpswap,add,sub,smin,umin,smax,umax,and,or,xor,inc,dec}_x2)"},

    {kEveryTarget, kVop2, R"(
        v_cndmask_b32 v_{add,sub,subrev}_f32 5 v_mul_f32 v_mul{,_hi}_i32_i24 v_mul{,_hi}_u32_u24
        v_{min,max}_f32 v_{min,max}_i32 v_{min,max}_u32 v_lshrrev_b32 v_ashrrev_i32
        v_{lshlrev,and,or,xor}_b32 v_mac_f32 v_{madmk,madak}_f32+
        31 v_{add,sub,subrev,mul,mac}_f16
        v_{madmk,madak}_f16+ v_{add,sub,subrev,mul_lo}_u16 v_{lshlrev,lshrrev}_b16 v_ashrrev_i16
        v_{max,min}_f16 v_{max,min}_{u16,i16} v_ldexp_f16)"},
    {kGfx8, kVop2, "25 v_{add,sub,subrev,addc,subb,subbrev}_u32*"},
    {kGfx9, kVop2, "25 v_{add,sub,subrev,addc,subb,subbrev}_co_u32* 52 v_{add,sub,subrev}_u32"},
    {kGraphics, kVop2, "4 v_mul_legacy_f32"},
    {kDeepLearning, kVop2, "59 v_fmac_f32 61 v_xnor_b32"},
    {kCdna2, kVop2, R"(
        4 v_fmac_f64 55 v_dot2c_{f32_f16,i32_i16} v_dot4c_i32_i8 v_dot8c_i32_i4 60 v_pk_fmac_f16)"},
    {kEveryTarget, kVop1, R"(
        v_nop v_{mov,readfirstlane}_b32 v_cvt_{i32_f64,f64_i32,f32_i32,f32_u32,u32_f32,i32_f32}
        10 v_cvt_{f16_f32,f32_f16,rpi_i32_f32,flr_i32_f32,off_f32_i4,f32_f64,f64_f32}
        v_cvt_f32_ubyte{0,1,2,3} v_cvt_{u32_f64,f64_u32} v_{trunc,ceil,rndne,floor}_f64
        v_{fract,trunc,ceil,rndne,floor,exp,log,rcp,rcp_iflag,rsq}_f32 v_{rcp,rsq}_f64
        v_sqrt_{f32,f64} v_{sin,cos}_f32 v_{not,bfrev}_b32 v_ffbh_u32 v_ffbl_b32 v_ffbh_i32
        v_{frexp_exp_i32,frexp_mant,fract}_f64 v_frexp_{exp_i32,mant}_f32 v_clrexcp
        57 v_cvt_f16_{u16,i16} v_cvt_{u16,i16}_f16
        v_{rcp,sqrt,rsq,log,exp,frexp_mant,frexp_exp_i16,floor,ceil,trunc,rndne,fract,sin,cos}_f16
        v_{exp,log}_legacy_f32)"},
    {kGfx8, kVop1, "54 v_movrel{d,s,sd}_b32"},
    {kGfx9, kVop1, R"(
        55 v_screen_partition_4se_b32 77 v_cvt_norm_{i16,u16}_f16 v_sat_pk_u8_i16 81 v_swap_b32)"},
    {kCdna2, kVop1, "82 v_accvgpr_mov_b32"},
    {kEveryTarget, kVopc, R"(
        16 v_cmp{,x}_class_f32 v_cmp{,x}_class_f64 v_cmp{,x}_class_f16
        32 v_cmp{,x}_{f,lt,eq,le,gt,lg,ge,o,u,nge,nlg,ngt,nle,neq,nlt,tru}_f16
        v_cmp{,x}_{f,lt,eq,le,gt,lg,ge,o,u,nge,nlg,ngt,nle,neq,nlt,tru}_f32
        v_cmp{,x}_{f,lt,eq,le,gt,lg,ge,o,u,nge,nlg,ngt,nle,neq,nlt,tru}_f64
        160 v_cmp_{f,lt,eq,le,gt,ne,ge,t}_i16 v_cmp_{f,lt,eq,le,gt,ne,ge,t}_u16
        v_cmpx_{f,lt,eq,le,gt,ne,ge,t}_i16 v_cmpx_{f,lt,eq,le,gt,ne,ge,t}_u16
        v_cmp_{f,lt,eq,le,gt,ne,ge,t}_i32 v_cmp_{f,lt,eq,le,gt,ne,ge,t}_u32
        v_cmpx_{f,lt,eq,le,gt,ne,ge,t}_i32 v_cmpx_{f,lt,eq,le,gt,ne,ge,t}_u32
        v_cmp_{f,lt,eq,le,gt,ne,ge,t}_i64 v_cmp_{f,lt,eq,le,gt,ne,ge,t}_u64
        v_cmpx_{f,lt,eq,le,gt,ne,ge,t}_i64 v_cmpx_{f,lt,eq,le,gt,ne,ge,t}_u64)"},
    {kEveryTarget, kVop3, R"(
        448 v_mad_{legacy_f32,f32,i32_i24,u32_u24} v_cube{id,sc,tc,ma}_f32 v_bfe_{u32,i32} v_bfi_b32
        v_fma_{f32,f64} v_lerp_u8 v_align{bit,byte}_b32 v_{min3,max3,med3}_{f32,i32,u32}
        v_sad_{u8,hi_u8,u16,u32} v_cvt_pk_u8_f32 v_div_fixup_{f32,f64} v_div_scale_{f32,f64}*
        v_div_fmas_{f32,f64} v_msad_u8 v_{qsad,mqsad}_pk_u16_u8 v_mqsad_u32_u8
        v_mad_{u64_u32,i64_i32}* 493 v_perm_b32 496 v_cvt_pkaccum_u8_f32
        640 v_{add,mul,min,max,ldexp}_f64 v_mul_{lo_u32,hi_u32,hi_i32} v_ldexp_f32
        v_{readlane,writelane}_b32 v_{bcnt,mbcnt_lo,mbcnt_hi}_u32_b32
        655 v_{lshlrev,lshrrev}_b64 v_ashrrev_i64 v_trig_preop_f64 v_bfm_b32
        v_cvt_pknorm_{i16,u16}_f32 v_cvt_pkrtz_f16_f32 v_cvt_pk_{u16_u32,i16_i32})"},
    {kGfx8, kVop3, "490 v_mad_{f16,u16,i16} 494 v_{fma,div_fixup}_f16"},
    {kGfx9, kVop3, R"(
        490 v_mad_legacy_{f16,u16,i16} 494 v_{fma,div_fixup}_legacy_f16
        497 v_mad_{u32_u16,i32_i16} v_xad_u32 v_{min3,max3,med3}_{f16,i16,u16}
        v_{lshl_add,add_lshl,add3}_u32 v_{lshl_or,and_or,or3}_b32 v_mad_{f16,u16,i16}
        v_{fma,div_fixup}_f16
        665 v_cvt_pknorm_{i16,u16}_f16 668 v_{add,sub}_i32 v_{add,sub}_i16 v_pack_b32_f16)"},
    {kGraphics, kVop3, "624 v_interp_{p1,p2,mov}_f32 628 v_interp_{p1ll,p1lv,p2}_f16"},
    {kGraphics | kGfx9, kVop3, "630 v_interp_{p2_legacy,p2}_f16"},
    {kCdna2, kVop3, "673 v_mul_legacy_f32"},
    {kGfx9, kVop3p, R"(
        v_pk_mad_i16 v_pk_mul_lo_u16 v_pk_{add,sub}_i16 v_pk_{lshlrev,lshrrev}_b16
        v_pk_{ashrrev,max,min}_i16 v_pk_{mad,add,sub,max,min}_u16 v_pk_{fma,add,mul,min,max}_f16)"},
    {kMadMix, kVop3p, "32 v_mad_{mix_f32,mixlo_f16,mixhi_f16}"},
    {kDeepLearning, kVop3p, R"(
        32 v_fma_{mix_f32,mixlo_f16,mixhi_f16} v_dot2_f32_f16 38 v_dot2_{i32_i16,u32_u16}
        v_dot4_{i32_i8,u32_u8} v_dot8_{i32_i4,u32_u4})"},
    {kCdna2, kVop3p, R"(
        48 v_pk_{fma,mul,add}_f32 v_pk_mov_b32
        64 v_mfma_f32_{32x32x1,16x16x1,4x4x1}f32 68 v_mfma_f32_{32x32x2,16x16x4}f32
        72 v_mfma_f32_{32x32x4,16x16x4,4x4x4}f16 76 v_mfma_f32_{32x32x8,16x16x16}f16
        80 v_mfma_i32_{32x32x4,16x16x4,4x4x4}i8 84 v_mfma_i32_{32x32x8,16x16x16}i8
        88 v_accvgpr_{read,write}_b32 99 v_mfma_f32_{32x32x4,16x16x4,4x4x4,32x32x8,16x16x16}bf16_1k
        v_mfma_f32_{32x32x2,16x16x2}bf16 107 v_mfma_f32_{4x4x2,32x32x4,16x16x8}bf16
        v_mfma_f64_{16x16x4,4x4x4}f64)"},
    {kGraphics, kVintrp, "v_interp_{p1,p2,mov}_f32"},
    {kGraphics, kExport, "exp"},

    {kEveryTarget, kDs, R"(
        ds_{add,sub,rsub,inc,dec}_u32 ds_{min,max}_i32 ds_{min,max}_u32
        ds_{and,or,xor,mskor,write,write2,write2st64,cmpst}_b32 ds_{cmpst,min,max}_f32 ds_nop
        ds_add_f32 30 ds_write_{b8,b16}
        ds_{add,sub,rsub,inc,dec}_rtn_u32 ds_{min,max}_rtn_i32 ds_{min,max}_rtn_u32
        ds_{and,or,xor,mskor,wrxchg,wrxchg2,wrxchg2st64,cmpst}_rtn_b32 ds_{cmpst,min,max}_rtn_f32
        ds_wrap_rtn_b32 ds_add_rtn_f32 ds_read{,2,2st64}_b32 ds_read_{i8,u8,i16,u16}
        ds_{swizzle,permute,bpermute}_b32
        ds_{add,sub,rsub,inc,dec}_u64 ds_{min,max}_i64 ds_{min,max}_u64
        ds_{and,or,xor,mskor,write,write2,write2st64,cmpst}_b64 ds_{cmpst,min,max}_f64
        96 ds_{add,sub,rsub,inc,dec}_rtn_u64 ds_{min,max}_rtn_i64 ds_{min,max}_rtn_u64
        ds_{and,or,xor,mskor,wrxchg,wrxchg2,wrxchg2st64,cmpst}_rtn_b64 ds_{cmpst,min,max}_rtn_f64
        118 ds_read{,2,2st64}_b64 126 ds_condxchg32_rtn_b64
        152 ds_gws_{sema_release_all,init,sema_v,sema_br,sema_p,barrier}
        189 ds_{consume,append} 222 ds_write_{b96,b128} 254 ds_read_{b96,b128})"},
    {kGfx9, kDs, R"(
        29 ds_write_addtid_b32 84 ds_write_{b8,b16}_d16_hi ds_read_{u8,i8,u16}_d16{,_hi}
        182 ds_read_addtid_b32)"},
    {kGraphics, kDs, R"(
        128 ds_{add,sub,rsub,inc,dec}_src2_u32 ds_{min,max}_src2_i32 ds_{min,max}_src2_u32
        ds_{and,or,xor}_src2_b32 141 ds_write_src2_b32 146 ds_{min,max}_src2_f32 149 ds_add_src2_f32
        191 ds_ordered_count ds_{add,sub,rsub,inc,dec}_src2_u64 ds_{min,max}_src2_i64
        ds_{min,max}_src2_u64 ds_{and,or,xor}_src2_b64 205 ds_write_src2_b64
        210 ds_{min,max}_src2_f64)"},
    {kCdna2, kDs, "92 ds_add_f64 124 ds_add_rtn_f64"},
    {kEveryTarget, kFlat, R"(
        16 flat_load_{ubyte,sbyte,ushort,sshort} flat_load_dword{,x2,x3,x4}
        flat_store_byte 26 flat_store_short 28 flat_store_dword{,x2,x3,x4}
        64 flat_atomic_{swap,cmpswap,add,sub,smin,umin,smax,umax,and,or,xor,inc,dec}
        96 flat_atomic_{swap,cmpswap,add,sub,smin,umin,smax,umax,and,or,xor,inc,dec}_x2)"},
    {kGfx9, kFlat, R"(
        25 flat_store_byte_d16_hi 27 flat_store_short_d16_hi
        32 flat_load_{ubyte,sbyte,short}_d16{,_hi})"},
    {kCdna2, kFlat, "79 flat_atomic_{add,min,max}_f64"},
    {kGfx9, kScratch, R"(
        16 scratch_load_{ubyte,sbyte,ushort,sshort} scratch_load_dword{,x2,x3,x4}
        scratch_store_{byte,short}{,_d16_hi} scratch_store_dword{,x2,x3,x4}
        scratch_load_{ubyte,sbyte,short}_d16{,_hi})"},
    {kGfx9, kGlobal, R"(
        16 global_load_{ubyte,sbyte,ushort,sshort} global_load_dword{,x2,x3,x4}
        global_store_{byte,short}{,_d16_hi} global_store_dword{,x2,x3,x4}
        global_load_{ubyte,sbyte,short}_d16{,_hi}
        64 global_atomic_{swap,cmpswap,add,sub,smin,umin,smax,umax,and,or,xor,inc,dec}
        96 global_atomic_{swap,cmpswap,add,sub,smin,umin,smax,umax,and,or,xor,inc,dec}_x2)"},
    {kCdna2, kGlobal, "77 global_atomic_{add_f32,pk_add_f16,add_f64,min_f64,max_f64}"},
    {kEveryTarget, kMubuf, R"(
        buffer_{load,store}_format_{x,xy,xyz,xyzw} buffer_{load,store}_format_d16_{x,xy,xyz,xyzw}
        buffer_load_{ubyte,sbyte,ushort,sshort} buffer_load_dword{,x2,x3,x4}
        buffer_store_byte 26 buffer_store_short 28 buffer_store_dword{,x2,x3,x4}
        61 buffer_store_lds_dword buffer_wbinvl1{,_vol}
        buffer_atomic_{swap,cmpswap,add,sub,smin,umin,smax,umax,and,or,xor,inc,dec}
        96 buffer_atomic_{swap,cmpswap,add,sub,smin,umin,smax,umax,and,or,xor,inc,dec}_x2)"},
    {kGfx9, kMubuf, R"(
        25 buffer_store_byte_d16_hi 27 buffer_store_short_d16_hi
        32 buffer_load_{ubyte,sbyte,short}_d16{,_hi} buffer_{load,store}_format_d16_hi_x)"},
    {kCdna2, kMubuf, R"(
        40 buffer_{wbl2,invl2} 77 buffer_atomic_{add_f32,pk_add_f16,add_f64,min_f64,max_f64})"},
    {kEveryTarget, kMtbuf, R"(
        tbuffer_{load,store}_format_{x,xy,xyz,xyzw}
        tbuffer_{load,store}_format_d16_{x,xy,xyz,xyzw})"},
    {kEveryTarget, kMimg, R"(
        image_load{,_mip,_pck,_pck_sgn,_mip_pck,_mip_pck_sgn} 8 image_store{,_mip,_pck,_mip_pck}
        14 image_get_resinfo
        16 image_atomic_{swap,cmpswap,add,sub,smin,umin,smax,umax,and,or,xor,inc,dec}
        32 image_sample)"},
    {kGraphics, kMimg, R"(
        32 image_sample{,_c}{,_cl,_d,_d_cl,_l,_b,_b_cl,_lz}
        image_sample{,_c}{,_cl,_d,_d_cl,_l,_b,_b_cl,_lz}_o
        image_gather4{,_cl} 68 image_gather4{_l,_b,_b_cl,_lz,_c,_c_cl}
        76 image_gather4{_c_l,_c_b,_c_b_cl,_c_lz,_o,_cl_o}
        84 image_gather4{_l,_b,_b_cl,_lz,_c,_c_cl}_o 92 image_gather4_c{_l,_b,_b_cl,_lz}_o
        image_get_lod 104 image_sample{,_c}_cd{,_cl} image_sample{,_c}_cd{,_cl}_o)"},
};

}  // namespace

std::span<const OpcodeList> gfx9_opcodes() { return kGfx9Lists; }

}  // namespace kfdkit::isa
