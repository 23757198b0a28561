/* Farspan beside CUB and cudaMemcpy() called directly, on one GPU. The two take turns, each until its result is
 * complete, and a figure is the median of 11 runs after a first. The target for every ratio is 90%. */
#include <farspan.h>

#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>

#include <algorithm>
#include <cstdio>
#include <string>
#include <vector>

namespace
{

constexpr size_t len = size_t{1} << 29;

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

template <class T> T *allocate(farspan_space space, size_t size = len)
{
    void *block;
    check(farspan_memory_alloc(space, 0, size, &block));
    return (T *)block;
}

/* Reals are whole numbers below 2^26, so that no order of summing rounds. */
template <class T> __global__ void scramble(T *keys)
{
    size_t i = blockIdx.x * size_t{256} + threadIdx.x;
    uint64_t bits = (i + 1) * 0x9e3779b97f4a7c15U;
    keys[i] = (T)((bits ^ bits >> 31) * 0xbf58476d1ce4e5b9U >> (sizeof(T) == 4 ? 32 : 38));
}

/* `input` is scrambled before each run. */
template <class T, class Run> double time_once(T *input, Run run)
{
    scramble<<<len / sizeof(T) / 256, 256>>>(input);
    check(cudaDeviceSynchronize());
    double start = farspan_time();
    run();
    check(cudaDeviceSynchronize());
    return farspan_time() - start;
}

template <class T, class Ours, class Theirs>
void compare(const std::string &title, T *our_input, Ours ours, T *their_input, Theirs theirs)
{
    std::vector<double> times[2];
    for (int run = 0; run < 12; run++) {
        times[0].push_back(time_once(our_input, ours));
        times[1].push_back(time_once(their_input, theirs));
    }
    for (auto &list : times)
        std::sort(list.begin() + 1, list.end());
    const char *name = title.c_str();
    std::printf("%s %.1f GB/s\n%s_direct %.1f GB/s\n%s_ratio %.1f %%\n", name, len / times[0][6] / 1e9, name,
                len / times[1][6] / 1e9, name, 100 * times[1][6] / times[0][6]);
}

void require_same(const void *ours, const void *theirs, const char *what)
{
    std::vector<char> a(len), b(len);
    check(cudaMemcpy(a.data(), ours, len, cudaMemcpyDefault));
    check(cudaMemcpy(b.data(), theirs, len, cudaMemcpyDefault));
    require(a == b, what);
}

void compare_copies()
{
    uint32_t *keys = allocate<uint32_t>(FARSPAN_SPACE_DEVICE), *spare = allocate<uint32_t>(FARSPAN_SPACE_DEVICE),
             *pinned = allocate<uint32_t>(FARSPAN_SPACE_PINNED), *plain = allocate<uint32_t>(FARSPAN_SPACE_HOST);
    const struct {
        const char *name;
        uint32_t *dest, *src;
    } copies[] = {{"copy_within", spare, keys},
                  {"copy_to_pinned", pinned, keys},
                  {"copy_from_pinned", spare, pinned},
                  {"copy_to_plain", plain, keys},
                  {"copy_from_plain", spare, plain}};
    for (const auto &copy : copies)
        compare(
            copy.name, keys, [&] { check(farspan_memory_copy(copy.dest, copy.src, len)); }, keys,
            [&] { check(cudaMemcpy(copy.dest, copy.src, len, cudaMemcpyDefault)); });
    for (uint32_t *block : {keys, spare, pinned, plain})
        check(farspan_memory_free(block));
}

template <class T> void compare_algorithms(farspan_type type, const std::string &suffix)
{
    constexpr int count = len / sizeof(T);
    farspan_array_spec spec = {};
    spec.type = type;
    spec.ndims = 1;
    spec.shape[0] = count;
    spec.space = FARSPAN_SPACE_DEVICE;
    farspan_array *array;
    check(farspan_array_create(farspan_team_world(), &spec, &array));
    T *part = (T *)farspan_array_local(array).data, our_sum = 0, their_sum = 1;
    T *keys = allocate<T>(FARSPAN_SPACE_DEVICE), *spare = allocate<T>(FARSPAN_SPACE_DEVICE);
    cub::DoubleBuffer<T> buffers(keys, spare);
    size_t sizes[3];
    check(cub::DeviceReduce::Sum(nullptr, sizes[0], keys, spare, count));
    check(cub::DeviceScan::InclusiveSum(nullptr, sizes[1], keys, keys, count));
    check(cub::DeviceRadixSort::SortKeys(nullptr, sizes[2], buffers, count));
    T *scratch = allocate<T>(FARSPAN_SPACE_DEVICE, *std::max_element(sizes, sizes + 3));

    compare(
        "reduce" + suffix, part, [&] { check(farspan_array_reduce(nullptr, array, FARSPAN_SUM, &our_sum)); }, keys,
        [&] {
            check(cub::DeviceReduce::Sum(scratch, sizes[0], keys, spare, count));
            check(cudaMemcpy(&their_sum, spare, sizeof their_sum, cudaMemcpyDefault));
        });
    require(our_sum == their_sum, "the sums differ");
    compare(
        "scan" + suffix, part, [&] { check(farspan_array_scan(nullptr, array, array, FARSPAN_SUM)); }, keys,
        [&] { check(cub::DeviceScan::InclusiveSum(scratch, sizes[1], keys, keys, count)); });
    require_same(part, keys, "the scans differ");
    compare(
        "sort" + suffix, part, [&] { check(farspan_array_sort(nullptr, array, FARSPAN_ASCENDING)); }, keys,
        [&] {
            buffers.selector = 0;
            check(cub::DeviceRadixSort::SortKeys(scratch, sizes[2], buffers, count));
        });
    require_same(part, buffers.Current(), "the sorts differ");
    for (T *block : {keys, spare, scratch})
        check(farspan_memory_free(block));
    check(farspan_array_destroy(array));
}

} // namespace

int main()
{
    farspan_device_info info;
    check(farspan_init_local());
    check(farspan_device_query(0, &info));
    std::fprintf(stderr, "%zu MiB on %s\n", len >> 20, info.name);
    compare_copies();
    compare_algorithms<uint32_t>(FARSPAN_U32, "_u32");
    compare_algorithms<double>(FARSPAN_F64, "_f64");
    check(farspan_finalize());
}
