/* Farspan beside CUB and cudaMemcpy() called directly, on one GPU. The two take turns, each until its result is
 * complete, and a figure is the median of 11 runs after a first. The target for every ratio is 90%. */
#include <farspan.h>

#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>

#include <algorithm>
#include <cstdio>
#include <vector>

namespace
{

constexpr size_t count = size_t{1} << 27, len = count * sizeof(uint32_t);

void require(bool holds, const char *what)
{
    if (!holds) {
        std::fprintf(stderr, "bench/gpu: %s\n", what);
        farspan_abort(1);
    }
}

void check(farspan_status status)
{
    require(status == FARSPAN_OK, farspan_last_error());
}

void check(cudaError_t error)
{
    require(error == cudaSuccess, cudaGetErrorString(error));
}

uint32_t *allocate(farspan_space space, size_t size)
{
    void *block;
    check(farspan_memory_alloc(space, 0, size, &block));
    return (uint32_t *)block;
}

__global__ void scramble(uint32_t *keys)
{
    size_t i = blockIdx.x * size_t{256} + threadIdx.x;
    uint64_t bits = (i + 1) * 0x9e3779b97f4a7c15U;
    keys[i] = (uint32_t)((bits ^ bits >> 31) * 0xbf58476d1ce4e5b9U >> 32);
}

/* `input` is scrambled before each run. */
template <class Run> double time_once(uint32_t *input, Run run)
{
    scramble<<<count / 256, 256>>>(input);
    check(cudaDeviceSynchronize());
    double start = farspan_time();
    run();
    check(cudaDeviceSynchronize());
    return farspan_time() - start;
}

template <class Ours, class Theirs>
void compare(const char *name, uint32_t *our_input, Ours ours, uint32_t *their_input, Theirs theirs)
{
    std::vector<double> times[2];
    for (int run = 0; run < 12; run++) {
        times[0].push_back(time_once(our_input, ours));
        times[1].push_back(time_once(their_input, theirs));
    }
    for (auto &list : times)
        std::sort(list.begin() + 1, list.end());
    std::printf("%s %.1f GB/s\n%s_direct %.1f GB/s\n%s_ratio %.1f %%\n", name, len / times[0][6] / 1e9, name,
                len / times[1][6] / 1e9, name, 100 * times[1][6] / times[0][6]);
}

void require_same(const uint32_t *ours, const uint32_t *theirs, const char *what)
{
    std::vector<uint32_t> a(count), b(count);
    check(cudaMemcpy(a.data(), ours, len, cudaMemcpyDefault));
    check(cudaMemcpy(b.data(), theirs, len, cudaMemcpyDefault));
    require(a == b, what);
}

void compare_copies(uint32_t *keys, uint32_t *spare)
{
    uint32_t *pinned = allocate(FARSPAN_SPACE_PINNED, len);
    const struct {
        const char *name;
        uint32_t *dest, *src;
    } copies[] = {{"copy_within", spare, keys}, {"copy_to_host", pinned, keys}, {"copy_to_device", spare, pinned}};
    for (const auto &copy : copies)
        compare(
            copy.name, keys, [&] { check(farspan_memory_copy(copy.dest, copy.src, len)); }, keys,
            [&] { check(cudaMemcpy(copy.dest, copy.src, len, cudaMemcpyDefault)); });
    check(farspan_memory_free(pinned));
}

void compare_algorithms(farspan_array *array, uint32_t *keys, uint32_t *spare)
{
    uint32_t *part = (uint32_t *)farspan_array_local(array).data, our_sum = 0, their_sum = 1;
    cub::DoubleBuffer<uint32_t> buffers(keys, spare);
    size_t sizes[3];
    check(cub::DeviceReduce::Sum(nullptr, sizes[0], keys, spare, (int)count));
    check(cub::DeviceScan::InclusiveSum(nullptr, sizes[1], keys, keys, (int)count));
    check(cub::DeviceRadixSort::SortKeys(nullptr, sizes[2], buffers, (int)count));
    uint32_t *scratch = allocate(FARSPAN_SPACE_DEVICE, *std::max_element(sizes, sizes + 3));

    compare(
        "reduce", part, [&] { check(farspan_array_reduce(nullptr, array, FARSPAN_SUM, &our_sum)); }, keys,
        [&] {
            check(cub::DeviceReduce::Sum(scratch, sizes[0], keys, spare, (int)count));
            check(cudaMemcpy(&their_sum, spare, sizeof their_sum, cudaMemcpyDefault));
        });
    require(our_sum == their_sum, "the sums differ");
    compare(
        "scan", part, [&] { check(farspan_array_scan(nullptr, array, array, FARSPAN_SUM)); }, keys,
        [&] { check(cub::DeviceScan::InclusiveSum(scratch, sizes[1], keys, keys, (int)count)); });
    require_same(part, keys, "the scans differ");
    compare(
        "sort", part, [&] { check(farspan_array_sort(nullptr, array, FARSPAN_ASCENDING)); }, keys,
        [&] {
            buffers.selector = 0;
            check(cub::DeviceRadixSort::SortKeys(scratch, sizes[2], buffers, (int)count));
        });
    require_same(part, buffers.Current(), "the sorts differ");
    check(farspan_memory_free(scratch));
}

} // namespace

int main()
{
    farspan_device_info info;
    check(farspan_init_local());
    check(farspan_device_query(0, &info));
    std::fprintf(stderr, "%zu 32-bit integers on %s\n", count, info.name);
    farspan_array_spec spec = {};
    spec.type = FARSPAN_U32;
    spec.ndims = 1;
    spec.shape[0] = count;
    spec.space = FARSPAN_SPACE_DEVICE;
    farspan_array *array;
    check(farspan_array_create(farspan_team_world(), &spec, &array));
    uint32_t *keys = allocate(FARSPAN_SPACE_DEVICE, len), *spare = allocate(FARSPAN_SPACE_DEVICE, len);
    compare_copies(keys, spare);
    compare_algorithms(array, keys, spare);
    check(farspan_memory_free(spare));
    check(farspan_memory_free(keys));
    check(farspan_array_destroy(array));
    check(farspan_finalize());
}
