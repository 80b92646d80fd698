#include "profile/file/migration.h"

static void name_device_apis(Profile *profile)
{
    for (ProfileId id = 1; id <= profile_count(profile, TABLE_DEVICE); id++)
        ((DeviceRow *)profile_row(profile, TABLE_DEVICE, id))->api = API_CUDA;
}

void profile_migrate(Profile *profile, int format)
{
    if (format < 3)
        name_device_apis(profile);
}
