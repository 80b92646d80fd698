#include <criterion/criterion.h>

#include "tests/report/made_profile.h"

Test(kernel_causes, divide_the_kernel_as_far_as_they_are_known)
{
    made_samples("main;step;<kernel>@page fault", 8, 0);
    made_samples("main;step;<kernel>", 1, 0);
    made_samples("main;write@libc.so.6;<kernel>@write", 4, 0);
    made_samples("main;syscall@libc.so.6;<kernel>@?", 2, 0);
    made_samples("main;cudaMalloc;libcudart_static_1;ioctl@libc.so.6;<kernel>@ioctl", 3, 0);
    g_autofree char *folded = made_report(SIDES_BOTH, write_folded);
    EXPECT_IN(folded, "main;step;<kernel>;<page faults> 8000\n");
    EXPECT_IN(folded, "main;step;<kernel> 1000\n");
    EXPECT_IN(folded, "main;write;<kernel>;<system call write> 4000\n");
    EXPECT_IN(folded, "main;syscall;<kernel>;<system call> 2000\n");
    EXPECT_IN(folded, "main;cudaMalloc;<kernel>;<system call ioctl> 3000\n");
}
