#include "base/isa/work.h"

#include "tests/base/isa/code.h"

Test(isa_work, instructions_have_their_widths)
{
    static const struct {
        Machine machine;
        const char *hex, *text;
        WorkKind kind;
        VectorWidth width;
    } cases[] = {
        {X86, "f2440f5cd9", "subsd %xmm1, %xmm11", WORK_ON_DATA, WIDTH_SCALAR},
        {X86, "c4e2f1b9c2", "vfmadd231sd %xmm2, %xmm1, %xmm0", WORK_ON_DATA, WIDTH_SCALAR},
        {X86, "62f5760858c2", "vaddsh %xmm2, %xmm1, %xmm0", WORK_ON_DATA, WIDTH_SCALAR},
        {X86, "f20f2c00", "cvttsd2si (%rax), %eax", WORK_ON_DATA, WIDTH_SCALAR},
        {X86, "f20f1000", "movsd (%rax), %xmm0", WORK_ON_DATA, WIDTH_SCALAR},
        {X86, "dec1", "faddp", WORK_ON_DATA, WIDTH_SCALAR},
        {X86, "660f58442440", "addpd 0x40(%rsp), %xmm0", WORK_ON_DATA, WIDTH_128},
        {X86, "0f1000", "movups (%rax), %xmm0", WORK_ON_DATA, WIDTH_128},
        {X86, "660ffec1", "paddd %xmm1, %xmm0", WORK_ON_DATA, WIDTH_128},
        {X86, "660f3839c1", "pminsd %xmm1, %xmm0", WORK_ON_DATA, WIDTH_128},
        {X86, "660f38dcc1", "aesenc %xmm1, %xmm0", WORK_ON_DATA, WIDTH_128},
        {X86, "8fe878c2d103", "vprotd $3, %xmm1, %xmm2", WORK_ON_DATA, WIDTH_128},
        {X86, "c5dc590c01", "vmulps (%rcx,%rax), %ymm4, %ymm1", WORK_ON_DATA, WIDTH_256},
        {X86, "c4e2f5b8c2", "vfmadd231pd %ymm2, %ymm1, %ymm0", WORK_ON_DATA, WIDTH_256},
        {X86, "62b1fd2858c1", "vaddpd %ymm17, %ymm0, %ymm0", WORK_ON_DATA, WIDTH_256},
        {X86, "c4e27d1800", "vbroadcastss (%rax), %ymm0", WORK_ON_DATA, WIDTH_256},
        {X86, "c5fc57c1", "vxorps %ymm1, %ymm0, %ymm0", WORK_ON_DATA, WIDTH_256},
        {X86, "c5fd5ac1", "vcvtpd2ps %ymm1, %xmm0", WORK_ON_DATA, WIDTH_256},
        {X86, "62f1fd1858c1", "vaddpd {rn-sae}, %zmm1, %zmm0, %zmm0", WORK_ON_DATA, WIDTH_512},
        {X86, "62f1fd487bc1", "vcvtpd2qq %zmm1, %zmm0", WORK_ON_DATA, WIDTH_512},
        {X86, "0f12c1", "movhlps %xmm1, %xmm0", WORK_ON_LANES, WIDTH_128},
        {X86, "660fc5c001", "pextrw $1, %xmm0, %eax", WORK_ON_LANES, WIDTH_128},
        {X86, "c4e37d19d101", "vextractf128 $1, %ymm2, %xmm1", WORK_ON_LANES, WIDTH_256},
        {X86, "c4e37518ca01", "vinsertf128 $1, %xmm2, %ymm1, %ymm1", WORK_ON_LANES, WIDTH_256},
        {X86, "62f2f5487fc2", "vpermt2pd %zmm2, %zmm1, %zmm0", WORK_ON_LANES, WIDTH_512},
        {X86, "660f28d0", "movapd %xmm0, %xmm2", WORK_NEUTRAL, WIDTH_SCALAR},
        {X86, "f20f10d0", "movsd %xmm0, %xmm2", WORK_NEUTRAL, WIDTH_SCALAR},
        {X86, "660fefc9", "pxor %xmm1, %xmm1", WORK_NEUTRAL, WIDTH_SCALAR},
        {X86, "66480f7ec0", "movq %xmm0, %rax", WORK_NEUTRAL, WIDTH_SCALAR},
        {X86, "0f70c801", "pshufw $1, %mm0, %mm1", WORK_NEUTRAL, WIDTH_SCALAR},
        {X86, "c5f877", "vzeroupper", WORK_NEUTRAL, WIDTH_SCALAR},
        {X86, "c5f893c1", "kmovw %k1, %eax", WORK_NEUTRAL, WIDTH_SCALAR},
        {X86, "f3a5", "rep movsl", WORK_NEUTRAL, WIDTH_SCALAR},
        {X86, "c4e2f9f7c1", "shlx %rax, %rcx, %rax", WORK_NEUTRAL, WIDTH_SCALAR},
        {A64, "0028611e", "fadd d", WORK_ON_DATA, WIDTH_SCALAR},
        {A64, "2000421f", "fmadd d", WORK_ON_DATA, WIDTH_SCALAR},
        {A64, "00d4614e", "fadd v.2d", WORK_ON_DATA, WIDTH_128},
        {A64, "2010a24f", "fmla v.4s by a lane", WORK_ON_DATA, WIDTH_128},
        {A64, "0084a14e", "add v.4s", WORK_ON_DATA, WIDTH_128},
        {A64, "00d4210e", "fadd v.2s", WORK_NEUTRAL, WIDTH_SCALAR},
        {A64, "007861fc", "ldr d", WORK_ON_DATA, WIDTH_SCALAR},
        {A64, "0004c13c", "ldr q", WORK_ON_DATA, WIDTH_128},
        {A64, "000400ad", "stp q", WORK_ON_DATA, WIDTH_128},
        {A64, "0004406d", "ldp d", WORK_ON_DATA, WIDTH_SCALAR},
        {A64, "008c404c", "ld2", WORK_ON_DATA, WIDTH_128},
        {A64, "201ca14e", "mov v", WORK_NEUTRAL, WIDTH_SCALAR},
        {A64, "00e4006f", "movi", WORK_NEUTRAL, WIDTH_SCALAR},
        {A64, "2040601e", "fmov", WORK_NEUTRAL, WIDTH_SCALAR},
        {A64, "00d8707e", "faddp d", WORK_ON_LANES, WIDTH_128},
        {A64, "00b8b14e", "addv", WORK_ON_LANES, WIDTH_128},
        {A64, "0104185e", "mov d, v.d[1]", WORK_ON_LANES, WIDTH_128},
        {A64, "2038c24e", "zip1", WORK_ON_LANES, WIDTH_128},
        {A64, "0040e1a5", "ld1d z", WORK_ON_DATA, WIDTH_256},
        {A64, "2000e265", "fmla z", WORK_ON_DATA, WIDTH_256},
        {A64, "20c0a025", "add z, #1", WORK_ON_DATA, WIDTH_256},
        {A64, "e1e3f004", "incd", WORK_NEUTRAL, WIDTH_SCALAR},
        {A64, "201ce225", "whilelo", WORK_NEUTRAL, WIDTH_SCALAR},
        {A64, "e1ffff54", "b.ne backwards", WORK_NEUTRAL, WIDTH_SCALAR},
        {A64, "00040091", "add x", WORK_NEUTRAL, WIDTH_SCALAR},
        {A64, "c0035fd6", "ret", WORK_NEUTRAL, WIDTH_SCALAR},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        Code code = code_from_hex(cases[i].hex);
        IsaInstruction instruction;
        IsaWork work;
        cr_expect(isa_decode_work(cases[i].machine, code.bytes, code.size, WIDTH_256, &instruction, &work) &&
                      work.kind == cases[i].kind && work.width == cases[i].width,
                  "%s", cases[i].text);
    }
}
