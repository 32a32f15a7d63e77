// SPDX-License-Identifier: MIT
//
// The opcode numbers of gfx10.3, implemented or not. A test holds them against llvm-mc.
#include "engine/isa/decode/target.h"

namespace kfdkit::isa {
namespace {

constexpr OpcodeList kGfx10Lists[] = {
    {kEveryTarget, kSop2, R"(
        s_{add,sub}_u32 s_{add,sub}_i32 s_{addc,subb}_u32 s_{min,max}_{i32,u32} s_cselect_{b32,b64}
        14 s_{and,or,xor,andn2,orn2,nand,nor,xnor,lshl,lshr}_{b32,b64} s_ashr_{i32,i64}
        s_bfm_{b32,b64} s_mul_i32 s_bfe_{u32,i32,u64,i64} 44 s_absdiff_i32
        46 s_lshl{1,2,3,4}_add_u32 s_pack_{ll,lh,hh}_b32_b16 s_mul_hi_{u32,i32})"},
    {kEveryTarget, kSopk, R"(
        s_movk_i32 s_version s_cmovk_i32 s_cmpk_{eq,lg,gt,ge,lt,le}_i32
        s_cmpk_{eq,lg,gt,ge,lt,le}_u32 s_{addk,mulk}_i32 18 s_{getreg,setreg}_b32
        21 s_setreg_imm32_b32+ s_call_b64 s_waitcnt_{vs,vm,exp,lgkm}cnt
        s_subvector_loop_{begin,end})"},
    {kEveryTarget, kSop1, R"(
        3 s_{mov,cmov,not,wqm,brev}_{b32,b64} s_{bcnt0,bcnt1,ff0,ff1,flbit}_i32_{b32,b64}
        s_flbit_i32{,_i64} s_sext_i32_{i8,i16} s_bitset{0,1}_{b32,b64}
        s_{getpc,setpc,swappc,rfe}_b64 36 s_{and,or,xor,andn2,orn2,nand,nor,xnor}_saveexec_b64
        s_{quadmask,movrels,movreld}_{b32,b64} 52 s_abs_i32 55 s_{andn1,orn1}_saveexec_b64
        s_{andn1,andn2}_wrexec_b64 s_bitreplicate_b64_b32
        s_{and,or,xor,andn2,orn2,nand,nor,xnor,andn1,orn1}_saveexec_b32 s_{andn1,andn2}_wrexec_b32
        73 s_movrelsd_2_b32)"},
    {kEveryTarget, kSopc, R"(
        s_cmp_{eq,lg,gt,ge,lt,le}_i32 s_cmp_{eq,lg,gt,ge,lt,le}_u32 s_bitcmp{0,1}_b32
        s_bitcmp{0,1}_b64 18 s_cmp_{eq,lg}_u64)"},
    {kEveryTarget, kSopp, R"(
        s_nop s_endpgm s_branch s_wakeup s_cbranch_{scc0,scc1,vccz,vccnz,execz,execnz} s_barrier
        s_setkill s_waitcnt s_sethalt s_sleep s_setprio s_sendmsg{,halt} s_trap s_icache_inv
        s_{inc,dec}perflevel s_ttracedata s_cbranch_cdbg{sys,user,sys_or_user,sys_and_user}
        s_endpgm_saved 30 s_endpgm_ordered_ps_done s_code_end s_inst_prefetch s_clause s_wait_idle
        s_waitcnt_depctr s_{round,denorm}_mode 40 s_ttracedata_imm)"},
    {kEveryTarget, kSmem, R"(
        s_load_dword{,x2,x4,x8,x16} 8 s_buffer_load_dword{,x2,x4,x8,x16} 31 s_{gl1,dcache}_inv
        36 s_mem{time,realtime} s_atc_probe{,_buffer})"},

    {kEveryTarget, kVop2, R"(
        1 v_cndmask_b32 v_dot2c_f32_f16 v_{add,sub,subrev,fmac_legacy,mul_legacy,mul}_f32
        v_mul{,_hi}_i32_i24 v_mul{,_hi}_u32_u24 v_dot4c_i32_i8 15 v_{min,max}_f32 v_{min,max}_i32
        v_{min,max}_u32 22 v_lshrrev_b32 24 v_ashrrev_i32 26 v_{lshlrev,and,or,xor,xnor}_b32
        37 v_{add,sub,subrev}_nc_u32 v_{add,sub,subrev}_co_ci_u32* v_fmac_f32 v_{fmamk,fmaak}_f32+
        47 v_cvt_pkrtz_f16_f32 50 v_{add,sub,subrev,mul,fmac}_f16 v_{fmamk,fmaak}_f16+
        v_{max,min,ldexp,pk_fmac}_f16)"},
    {kEveryTarget, kVop1, R"(
        v_nop v_{mov,readfirstlane}_b32 v_cvt_{i32_f64,f64_i32,f32_i32,f32_u32,u32_f32,i32_f32}
        10 v_cvt_{f16_f32,f32_f16,rpi_i32_f32,flr_i32_f32,off_f32_i4,f32_f64,f64_f32}
        v_cvt_f32_ubyte{0,1,2,3} v_cvt_{u32_f64,f64_u32} v_{trunc,ceil,rndne,floor}_f64 v_pipeflush
        32 v_{fract,trunc,ceil,rndne,floor,exp}_f32 39 v_log_f32 42 v_rcp{,_iflag}_f32 46 v_rsq_f32
        v_rcp_f64 49 v_rsq_f64 51 v_sqrt_{f32,f64} v_{sin,cos}_f32 v_{not,bfrev}_b32 v_ffbh_u32
        v_ffbl_b32 v_ffbh_i32 v_{frexp_exp_i32,frexp_mant,fract}_f64 v_frexp_{exp_i32,mant}_f32
        v_clrexcp v_movrel{d,s,sd}_b32 72 v_movrelsd_2_b32 80 v_cvt_f16_{u16,i16}
        v_cvt_{u16,i16}_f16
        v_{rcp,sqrt,rsq,log,exp,frexp_mant,frexp_exp_i16,floor,ceil,trunc,rndne,fract,sin,cos}_f16
        v_sat_pk_u8_i16 v_cvt_norm_{i16,u16}_f16 v_swap_b32 104 v_swaprel_b32)"},
    {kEveryTarget, kVopc, R"(
        v_cmp{,x}_{f,lt,eq,le,gt,lg,ge,o,u,nge,nlg,ngt,nle,neq,nlt,tru}_f32
        v_cmp{,x}_{f,lt,eq,le,gt,lg,ge,o,u,nge,nlg,ngt,nle,neq,nlt,tru}_f64
        128 v_cmp_{f,lt,eq,le,gt,ne,ge,t}_i32 v_cmp_class_f32
        v_cmp_{lt,eq,le,gt,ne,ge}_i16 v_cmp_class_f16
        v_cmpx_{f,lt,eq,le,gt,ne,ge,t}_i32 v_cmpx_class_f32
        v_cmpx_{lt,eq,le,gt,ne,ge}_i16 v_cmpx_class_f16
        v_cmp_{f,lt,eq,le,gt,ne,ge,t}_i64 v_cmp_class_f64 v_cmp_{lt,eq,le,gt,ne,ge}_u16
        176 v_cmpx_{f,lt,eq,le,gt,ne,ge,t}_i64 v_cmpx_class_f64 v_cmpx_{lt,eq,le,gt,ne,ge}_u16
        192 v_cmp_{f,lt,eq,le,gt,ne,ge,t}_u32 v_cmp_{f,lt,eq,le,gt,lg,ge,o}_f16
        v_cmpx_{f,lt,eq,le,gt,ne,ge,t}_u32 v_cmpx_{f,lt,eq,le,gt,lg,ge,o}_f16
        v_cmp_{f,lt,eq,le,gt,ne,ge,t}_u64 v_cmp_{u,nge,nlg,ngt,nle,neq,nlt,tru}_f16
        v_cmpx_{f,lt,eq,le,gt,ne,ge,t}_u64 v_cmpx_{u,nge,nlg,ngt,nle,neq,nlt,tru}_f16)"},
    {kEveryTarget, kVop3, R"(
        320 v_fma_legacy_f32 322 v_mad_{i32_i24,u32_u24} v_cube{id,sc,tc,ma}_f32 v_bfe_{u32,i32}
        v_bfi_b32 v_fma_{f32,f64} v_lerp_u8 v_align{bit,byte}_b32 v_mullit_f32
        v_{min3,max3,med3}_{f32,i32,u32} v_sad_{u8,hi_u8,u16,u32} v_cvt_pk_u8_f32
        v_div_fixup_{f32,f64} 356 v_{add,mul,min,max,ldexp}_f64 v_mul_{lo,hi}_u32 364 v_mul_hi_i32
        v_div_scale_{f32,f64}* v_div_fmas_{f32,f64} v_msad_u8 v_{qsad,mqsad}_pk_u16_u8
        v_trig_preop_f64 v_mqsad_u32_u8 v_mad_{u64_u32,i64_i32}* v_xor3_b32
        512 v_interp_{p1,p2,mov}_f32 767 v_{lshlrev,lshrrev}_b64 v_ashrrev_i64
        771 v_{add_nc,sub_nc,mul_lo}_u16 775 v_lshrrev_b16 v_ashrrev_i16 v_{max,min}_{u16,i16}
        v_{add,sub}_nc_i16 v_{add,sub}_co_u32* v_pack_b32_f16 v_cvt_pknorm_{i16,u16}_f16
        v_lshlrev_b16 793 v_subrev_co_u32* 832 v_mad_u16 834 v_interp_{p1ll,p1lv}_f16 v_perm_b32
        v_{xad,lshl_add,add_lshl}_u32 843 v_fma_f16 849 v_{min3,max3,med3}_{f16,i16,u16}
        v_interp_p2_f16 862 v_mad_i16 v_div_fixup_f16 v_{readlane,writelane}_b32 v_ldexp_f32
        v_bfm_b32 v_{bcnt,mbcnt_lo,mbcnt_hi}_u32_b32 872 v_cvt_pknorm_{i16,u16}_f32
        v_cvt_pk_{u16_u32,i16_i32} 877 v_add3_u32 879 v_lshl_or_b32 881 v_{and_or,or3}_b32
        v_mad_u32_u16 885 v_mad_i32_i16 v_sub_nc_i32 v_permlane{,x}16_b32 895 v_add_nc_i32)"},
    {kEveryTarget, kVop3p, R"(
        v_pk_mad_i16 v_pk_mul_lo_u16 v_pk_{add,sub}_i16 v_pk_{lshlrev,lshrrev}_b16
        v_pk_{ashrrev,max,min}_i16 v_pk_{mad,add,sub,max,min}_u16 v_pk_{fma,add,mul,min,max}_f16
        v_dot2_{f32_f16,i32_i16,u32_u16} v_dot4_{i32_i8,u32_u8} v_dot8_{i32_i4,u32_u4}
        32 v_fma_{mix_f32,mixlo_f16,mixhi_f16})"},
    {kEveryTarget, kVintrp, "v_interp_{p1,p2,mov}_f32"},
    {kEveryTarget, kExport, "exp"},

    {kEveryTarget, kDs, R"(
        ds_{add,sub,rsub,inc,dec}_u32 ds_{min,max}_i32 ds_{min,max}_u32
        ds_{and,or,xor,mskor,write,write2,write2st64,cmpst}_b32 ds_{cmpst,min,max}_f32 ds_nop
        ds_add_f32 24 ds_gws_{sema_release_all,init,sema_v,sema_br,sema_p,barrier} ds_write_{b8,b16}
        ds_{add,sub,rsub,inc,dec}_rtn_u32 ds_{min,max}_rtn_i32 ds_{min,max}_rtn_u32
        ds_{and,or,xor,mskor,wrxchg,wrxchg2,wrxchg2st64,cmpst}_rtn_b32 ds_{cmpst,min,max}_rtn_f32
        ds_{wrap_rtn,swizzle,read,read2,read2st64}_b32 ds_read_{i8,u8,i16,u16}
        ds_{consume,append,ordered_count}
        ds_{add,sub,rsub,inc,dec}_u64 ds_{min,max}_i64 ds_{min,max}_u64
        ds_{and,or,xor,mskor,write,write2,write2st64,cmpst}_b64 ds_{cmpst,min,max}_f64
        85 ds_add_rtn_f32
        96 ds_{add,sub,rsub,inc,dec}_rtn_u64 ds_{min,max}_rtn_i64 ds_{min,max}_rtn_u64
        ds_{and,or,xor,mskor,wrxchg,wrxchg2,wrxchg2st64,cmpst}_rtn_b64 ds_{cmpst,min,max}_rtn_f64
        118 ds_read{,2,2st64}_b64 126 ds_condxchg32_rtn_b64 160 ds_write_{b8,b16}_d16_hi
        ds_read_{u8,i8,u16}_d16{,_hi} 176 ds_{write_addtid,read_addtid,permute,bpermute}_b32
        222 ds_write_{b96,b128} 254 ds_read_{b96,b128})"},
    {kEveryTarget, kFlat, R"(
        8 flat_load_{ubyte,sbyte,ushort,sshort} flat_load_dword{,x2,x4,x3}
        24 flat_store_{byte,short}{,_d16_hi} flat_store_dword{,x2,x4,x3}
        flat_load_{ubyte,sbyte,short}_d16{,_hi} 48 flat_atomic_{swap,cmpswap,add,sub}
        53 flat_atomic_{smin,umin,smax,umax,and,or,xor,inc,dec,fcmpswap,fmin,fmax}
        80 flat_atomic_{swap,cmpswap,add,sub}_x2
        85 flat_atomic_{smin,umin,smax,umax,and,or,xor,inc,dec,fcmpswap,fmin,fmax}_x2)"},
    {kEveryTarget, kScratch, R"(
        8 scratch_load_{ubyte,sbyte,ushort,sshort} scratch_load_dword{,x2,x4,x3}
        24 scratch_store_{byte,short}{,_d16_hi} scratch_store_dword{,x2,x4,x3}
        scratch_load_{ubyte,sbyte,short}_d16{,_hi})"},
    {kEveryTarget, kGlobal, R"(
        8 global_load_{ubyte,sbyte,ushort,sshort} global_load_dword{,x2,x4,x3}
        22 global_{load,store}_dword_addtid
        global_store_{byte,short}{,_d16_hi} global_store_dword{,x2,x4,x3}
        global_load_{ubyte,sbyte,short}_d16{,_hi} 48 global_atomic_{swap,cmpswap,add,sub,csub}
        global_atomic_{smin,umin,smax,umax,and,or,xor,inc,dec,fcmpswap,fmin,fmax}
        80 global_atomic_{swap,cmpswap,add,sub}_x2
        85 global_atomic_{smin,umin,smax,umax,and,or,xor,inc,dec,fcmpswap,fmin,fmax}_x2)"},
    {kEveryTarget, kMubuf, R"(
        buffer_{load,store}_format_{x,xy,xyz,xyzw}
        buffer_load_{ubyte,sbyte,ushort,sshort} buffer_load_dword{,x2,x4,x3}
        24 buffer_store_{byte,short}{,_d16_hi} buffer_store_dword{,x2,x4,x3}
        buffer_load_{ubyte,sbyte,short}_d16{,_hi} 48 buffer_atomic_{swap,cmpswap,add,sub,csub}
        buffer_atomic_{smin,umin,smax,umax,and,or,xor,inc,dec,fcmpswap,fmin,fmax}
        80 buffer_atomic_{swap,cmpswap,add,sub}_x2
        85 buffer_atomic_{smin,umin,smax,umax,and,or,xor,inc,dec,fcmpswap,fmin,fmax}_x2
        113 buffer_gl{0,1}_inv 128 buffer_{load,store}_format_d16_{x,xy,xyz,xyzw})"},
    {kEveryTarget, kMtbuf, R"(
        tbuffer_{load,store}_format_{x,xy,xyz,xyzw}
        tbuffer_{load,store}_format_d16_{x,xy,xyz,xyzw})"},
    {kEveryTarget, kMimg, R"(
        image_load{,_mip,_pck,_pck_sgn,_mip_pck,_mip_pck_sgn} 8 image_store{,_mip,_pck,_mip_pck}
        14 image_get_resinfo image_atomic_{swap,cmpswap,add,sub}
        20 image_atomic_{smin,umin,smax,umax,and,or,xor,inc,dec,fcmpswap,fmin,fmax}
        image_sample{,_c}{,_cl,_d,_d_cl,_l,_b,_b_cl,_lz}
        image_sample{,_c}{,_cl,_d,_d_cl,_l,_b,_b_cl,_lz}_o
        image_gather4{,_cl} 68 image_gather4{_l,_b,_b_cl,_lz,_c,_c_cl}
        76 image_gather4{_c_l,_c_b,_c_b_cl,_c_lz,_o,_cl_o}
        84 image_gather4{_l,_b,_b_cl,_lz,_c,_c_cl}_o 92 image_gather4_c{_l,_b,_b_cl,_lz}_o
        image_get_lod 104 image_sample{,_c}_cd{,_cl} image_sample{,_c}_cd{,_cl}_o
        128 image_msaa_load 162 image_sample_d{,_cl}_g16 170 image_sample_c_d{,_cl}_g16
        178 image_sample_d{,_cl}_o_g16 186 image_sample_c_d{,_cl}_o_g16
        230 image_bvh{,64}_intersect_ray image_sample{,_c}_cd{,_cl}_g16
        image_sample{,_c}_cd{,_cl}_o_g16)"},
};

}  // namespace

std::span<const OpcodeList> gfx10_opcodes() { return kGfx10Lists; }

}  // namespace kfdkit::isa
