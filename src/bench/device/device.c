#include "bench/device/device.h"

#include "base/words.h"
#include "bench/device/opencl.h"

#include <stdlib.h>

struct hr_device_kernel {
    cl_kernel kernel;
};

static const char *const preludes[] = {
    [HR_FP_F64] = "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n#define REAL_BITS 64\n"
                  "#define REAL(lanes) double##lanes\n#define real_rsqrt rsqrt\n",
    [HR_FP_F32] = "#define REAL_BITS 32\n"
                  "#define REAL(lanes) float##lanes\n#define real_rsqrt native_rsqrt\n"};

static const char types[] = "typedef REAL() real; typedef REAL(2) real2; typedef REAL(3) real3;\n"
                            "typedef REAL(4) real4; typedef REAL(8) real8;\n"
                            "typedef REAL(16) real16;\n#line 1\n";

#define FAIL(device, ...)                                                                          \
    ((device)->queue->failed = true, hr_error_set(&(device)->queue->failure, __VA_ARGS__))

static bool status_check(const hr_device *device, cl_int status, const char *action)
{
    if (status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_INVALID_BUFFER_SIZE)
        FAIL(device, "%s has too little memory (%s, and %s in one piece); use a smaller size",
             device->name, hr_word_bytes(device->memory_bytes).text,
             hr_word_bytes(device->largest_buffer_bytes).text);
    else if (status != CL_SUCCESS)
        FAIL(device, "%s could not %s: OpenCL error %d", device->name, action, status);
    return status == CL_SUCCESS;
}

static void build_failure_keep(const hr_device *device, cl_program program, const char *name)
{
    size_t bytes = 0;
    hr_cl.GetProgramBuildInfo(program, device->queue->id, CL_PROGRAM_BUILD_LOG, 0, NULL, &bytes);
    char *log = hr_allocate(bytes + 1, 1);
    hr_cl.GetProgramBuildInfo(program, device->queue->id, CL_PROGRAM_BUILD_LOG, bytes, log, NULL);
    FAIL(device, "%s could not compile the kernel %s: %s", device->name, name, log);
    free(log);
}

hr_device_kernel *hr_device_kernel_build(const hr_device *device, const char *source,
                                         const char *name, hr_fp_precision precision,
                                         const char *defines)
{
    hr_device_kernel *built = hr_allocate(1, sizeof *built);
    if (precision == HR_FP_F64 && !device->has_f64)
        FAIL(device, "%s has no double precision; use single, or --on cpu", device->name);
    if (device->queue->failed)
        return built;
    cl_int status;
    const char *parts[] = {preludes[precision], types, source};
    cl_program program = hr_cl.CreateProgramWithSource(device->queue->context, HR_LENGTH(parts),
                                                       parts, NULL, &status);
    if (!status_check(device, status, "take a kernel"))
        return built;
    char *options = hr_string_format("-w -cl-mad-enable %s", defines);
    if (hr_cl.BuildProgram(program, 1, &device->queue->id, options, NULL, NULL) == CL_SUCCESS) {
        built->kernel = hr_cl.CreateKernel(program, name, &status);
        status_check(device, status, "make a kernel");
    } else {
        build_failure_keep(device, program, name);
    }
    free(options);
    hr_cl.ReleaseProgram(program);
    return built;
}

void hr_device_kernel_free(hr_device_kernel *kernel)
{
    if (kernel && kernel->kernel)
        hr_cl.ReleaseKernel(kernel->kernel);
    free(kernel);
}

void hr_device_reserve(const hr_device *device, hr_device_buffer *buffer, size_t bytes)
{
    if (device->queue->failed || (buffer->handle && bytes <= buffer->bytes))
        return;
    hr_device_buffer_free(buffer);
    cl_int status;
    buffer->handle = hr_cl.CreateBuffer(device->queue->context, CL_MEM_READ_WRITE,
                                        bytes ? bytes : 1, NULL, &status);
    if (status_check(device, status, "allocate memory"))
        buffer->bytes = bytes;
}

void hr_device_buffer_free(hr_device_buffer *buffer)
{
    if (buffer->handle)
        hr_cl.ReleaseMemObject(buffer->handle);
    *buffer = (hr_device_buffer){0};
}

/* Keeps a command's event, for its times, and has the device start on it. */
static void command_keep(const hr_device *device, cl_int status, cl_event event, const char *action)
{
    if (!status_check(device, status, action))
        return;
    if (device->queue->first) {
        if (device->queue->last)
            hr_cl.ReleaseEvent(device->queue->last);
        device->queue->last = event;
    } else {
        device->queue->first = event;
    }
    hr_cl.Flush(device->queue->commands);
}

void hr_device_write(const hr_device *device, hr_device_buffer *to, const void *from, size_t bytes)
{
    hr_device_reserve(device, to, bytes);
    if (device->queue->failed || !bytes)
        return;
    cl_event event = NULL;
    cl_int status = hr_cl.EnqueueWriteBuffer(device->queue->commands, to->handle, CL_FALSE, 0,
                                             bytes, from, 0, NULL, &event);
    command_keep(device, status, event, "take data");
}

void hr_device_read(const hr_device *device, const hr_device_buffer *from, void *to, size_t bytes)
{
    if (device->queue->failed || !bytes)
        return;
    cl_event event = NULL;
    cl_int status = hr_cl.EnqueueReadBuffer(device->queue->commands, from->handle, CL_FALSE, 0,
                                            bytes, to, 0, NULL, &event);
    command_keep(device, status, event, "return data");
}

void hr_device_launch(const hr_device *device, hr_device_kernel *kernel, size_t groups,
                      size_t group_items, const hr_device_argument *arguments)
{
    if (device->queue->failed || !groups)
        return;
    for (cl_uint i = 0; arguments[i].bytes; i++)
        if (!status_check(
                device,
                hr_cl.SetKernelArg(kernel->kernel, i, arguments[i].bytes, arguments[i].value),
                "take a kernel's argument"))
            return;
    size_t items = groups * group_items;
    cl_event event = NULL;
    cl_int status = hr_cl.EnqueueNDRangeKernel(device->queue->commands, kernel->kernel, 1, NULL,
                                               &items, &group_items, 0, NULL, &event);
    command_keep(device, status, event, "start a kernel");
}

static cl_ulong event_ns(const hr_device *device, cl_event event, cl_profiling_info moment)
{
    cl_ulong time_ns = 0;
    if (!device->queue->failed)
        status_check(device,
                     hr_cl.GetEventProfilingInfo(event, moment, sizeof time_ns, &time_ns, NULL),
                     "complete its work");
    return time_ns;
}

bool hr_device_wait(const hr_device *device, double *busy_s, hr_error *error)
{
    hr_device_queue *queue = device->queue;
    cl_int status = hr_cl.Finish(queue->commands);
    if (!queue->failed)
        status_check(device, status, "complete its work");
    cl_ulong busy_ns = 0;
    if (queue->first) {
        busy_ns =
            event_ns(device, queue->last ? queue->last : queue->first, CL_PROFILING_COMMAND_END) -
            event_ns(device, queue->first, CL_PROFILING_COMMAND_START);
        hr_cl.ReleaseEvent(queue->first);
    }
    if (queue->last)
        hr_cl.ReleaseEvent(queue->last);
    queue->first = queue->last = NULL;
    if (busy_s)
        *busy_s = (double)busy_ns * 1e-9;
    if (queue->failed)
        *error = queue->failure;
    return !queue->failed;
}
