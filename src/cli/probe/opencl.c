/* headroom-probe-opencl, which measures devices for `machine --full`. A driver that crashes or
 * hangs then takes only this program with it. */
#include "bench/device/roofs.h"

#include <math.h>
#include <stdio.h>

int main(void)
{
    hr_devices devices;
    hr_error error;
    if (!hr_devices_open(0, 1, &devices, &error))
        return 0; /* a computer need not have any */
    HR_EACH (device, devices) {
        hr_device_roofs roofs = hr_device_roofs_measure(device);
        if (!hr_device_wait(device, NULL, &error)) {
            fprintf(stderr, "%s\n", error.message);
            return 1;
        }
        printf("device %d %.0f %g %g %g %g %g %g\n%s\n", device->is_cpu, device->memory_bytes,
               fmax(0, roofs.f64_flops_per_s), fmax(0, roofs.f32_flops_per_s),
               fmax(0, roofs.bytes_per_s), roofs.write_bytes_per_s, roofs.read_bytes_per_s,
               roofs.latency_s, device->name);
    }
    hr_devices_close(&devices);
    return 0;
}
