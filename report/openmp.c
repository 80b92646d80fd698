#include "report/openmp.h"

void openmp_join_workers(Profile *profile)
{
    (void)profile;
}
