/* OpenCL 1.2's functions, as loaded by devices.c. Private to this folder. */
#ifndef HR_BENCH_DEVICE_OPENCL_H
#define HR_BENCH_DEVICE_OPENCL_H

#include "base/error.h"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

// clang-format off
#define HR_OPENCL_FUNCTIONS(X) \
    X(GetPlatformIDs) X(GetDeviceIDs) X(GetDeviceInfo) X(CreateContext) X(ReleaseContext) \
    X(CreateCommandQueue) X(ReleaseCommandQueue) X(CreateProgramWithSource) X(BuildProgram) \
    X(GetProgramBuildInfo) X(ReleaseProgram) X(CreateKernel) X(SetKernelArg) X(ReleaseKernel) \
    X(CreateBuffer) X(ReleaseMemObject) X(EnqueueWriteBuffer) X(EnqueueReadBuffer) \
    X(EnqueueNDRangeKernel) X(GetEventProfilingInfo) X(ReleaseEvent) X(Flush) X(Finish)
// clang-format on

// NOLINTNEXTLINE(bugprone-macro-parentheses): a declarator
#define HR_OPENCL_MEMBER(name) __typeof__(cl##name) *name;

typedef struct {
    HR_OPENCL_FUNCTIONS(HR_OPENCL_MEMBER)
} hr_opencl;

extern hr_opencl hr_cl;

struct hr_device_queue {
    cl_device_id id;
    cl_context context;
    cl_command_queue commands;
    cl_event first, last; /* of the commands since the last wait */
    bool failed;
    hr_error failure;
};

#endif
