// SPDX-License-Identifier: GPL-2.0
/*
 * Character devices on stream sockets that the kernel inherited from the host. The argument
 * hostfd.fds=A,B gives /dev/hostfd0 and /dev/hostfd1.
 *
 * There is no buffer here. All guest RAM is mapped in the kernel's host process, so the host
 * copies directly between its socket and the caller's pages.
 */
#define pr_fmt(fmt) "hostfd: " fmt

#include <linux/fs.h>
#include <linux/interrupt.h>
#include <linux/miscdevice.h>
#include <linux/mm.h>
#include <linux/moduleparam.h>
#include <linux/poll.h>
#include <linux/sched.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/uio.h>

#include <asm/kfdkit.h>
#include <irq_kern.h>
#include <kfdkit-host.h>
#include <os.h>

#define HOSTFD_MAX_DEVICES	4
#define HOSTFD_MAX_PAGES	(SZ_1M / PAGE_SIZE)
/* Most messages are short, so a read pins a large buffer only after this much has come. */
#define HOSTFD_FIRST_READ	SZ_16K

/* One direction of a stream. */
struct hostfd_way {
	/* Held for a whole read or write. Guards @pages and @vecs. */
	struct mutex lock;
	wait_queue_head_t wait;
	/* The part of the caller's buffer in transfer. A kvec is laid out as the host's iovec. */
	struct page *pages[HOSTFD_MAX_PAGES];
	struct kvec vecs[HOSTFD_MAX_PAGES];
};

struct hostfd {
	struct miscdevice misc;
	char name[sizeof("hostfd0")];
	int fd;
	/* The host did not take all of the last write. Only then will it signal free room. */
	bool full;
	struct hostfd_way in, out;
};

static int fds[HOSTFD_MAX_DEVICES];
static unsigned int fd_count;
module_param_array(fds, int, &fd_count, 0);

static struct hostfd *to_hostfd(struct file *file)
{
	return container_of(file->private_data, struct hostfd, misc);
}

static __poll_t hostfd_events(struct hostfd *dev)
{
	int state = os_stream_state(dev->fd);
	__poll_t events = 0;

	if (state < 0)
		return EPOLLERR;
	if (state & OS_STREAM_READABLE)
		events |= EPOLLIN | EPOLLRDNORM;
	/*
	 * The host signals free room only after it has refused a write. Until then report
	 * the stream as writable, or the caller would never be woken.
	 */
	if ((state & OS_STREAM_WRITABLE) || !dev->full)
		events |= EPOLLOUT | EPOLLWRNORM;
	if (state & OS_STREAM_CLOSED)
		events |= EPOLLHUP;
	return events;
}

/* Makes one call to the host, for at most @limit bytes, and advances @iter by what it moved. */
static ssize_t hostfd_transfer(struct hostfd *dev, struct iov_iter *iter, size_t limit)
{
	bool reading = iov_iter_rw(iter) == ITER_DEST;
	struct hostfd_way *way = reading ? &dev->in : &dev->out;
	struct page **pages = way->pages;
	size_t offset, left;
	ssize_t size, moved;
	int count;

	lockdep_assert_held(&way->lock);

	size = iov_iter_extract_pages(iter, &pages, limit, HOSTFD_MAX_PAGES, 0, &offset);
	if (size <= 0)
		return size ?: -EFAULT;

	for (count = 0, left = size; left; count++, offset = 0) {
		way->vecs[count].iov_base = page_address(pages[count]) + offset;
		way->vecs[count].iov_len = min(left, PAGE_SIZE - offset);
		left -= way->vecs[count].iov_len;
	}

	if (reading) {
		moved = os_stream_read(dev->fd, way->vecs, count);
	} else {
		moved = os_stream_write(dev->fd, way->vecs, count);
		dev->full = moved < size;
	}

	if (iov_iter_extract_will_pin(iter))
		unpin_user_pages_dirty_lock(pages, count, reading && moved > 0);
	iov_iter_revert(iter, size - max_t(ssize_t, moved, 0));
	return moved;
}

/* Like hostfd_transfer(), but waits until the host is ready if the file is a blocking one. */
static ssize_t hostfd_transfer_wait(struct file *file, struct iov_iter *iter, size_t limit)
{
	struct hostfd *dev = to_hostfd(file);
	bool reading = iov_iter_rw(iter) == ITER_DEST;
	wait_queue_head_t *wait = reading ? &dev->in.wait : &dev->out.wait;
	__poll_t ready = (reading ? EPOLLIN : EPOLLOUT) | EPOLLHUP | EPOLLERR;

	for (;;) {
		ssize_t moved = hostfd_transfer(dev, iter, limit);

		if (moved != -EAGAIN || (file->f_flags & O_NONBLOCK))
			return moved;
		if (wait_event_interruptible(*wait, hostfd_events(dev) & ready))
			return -ERESTARTSYS;
	}
}

/* Returns what has arrived, as soon as anything has. */
static ssize_t hostfd_read_iter(struct kiocb *iocb, struct iov_iter *to)
{
	struct hostfd *dev = to_hostfd(iocb->ki_filp);
	size_t first = min_t(size_t, iov_iter_single_seg_count(to), HOSTFD_FIRST_READ);
	ssize_t done, moved;

	if (!iov_iter_count(to))
		return 0;
	if (mutex_lock_interruptible(&dev->in.lock))
		return -ERESTARTSYS;

	done = hostfd_transfer_wait(iocb->ki_filp, to, HOSTFD_FIRST_READ);
	if (done > 0 && done >= first) {
		while (iov_iter_count(to) && (moved = hostfd_transfer(dev, to, SZ_1M)) > 0)
			done += moved;
	}

	mutex_unlock(&dev->in.lock);
	return done;
}

/* A blocking write returns once the host has taken all of it, or after a signal. */
static ssize_t hostfd_write_iter(struct kiocb *iocb, struct iov_iter *from)
{
	struct hostfd *dev = to_hostfd(iocb->ki_filp);
	ssize_t done = 0, moved = 0;

	if (mutex_lock_interruptible(&dev->out.lock))
		return -ERESTARTSYS;

	while (iov_iter_count(from)) {
		moved = hostfd_transfer_wait(iocb->ki_filp, from, SZ_1M);
		if (moved < 0)
			break;
		done += moved;
	}

	mutex_unlock(&dev->out.lock);
	return done ?: moved;
}

static __poll_t hostfd_poll(struct file *file, poll_table *table)
{
	struct hostfd *dev = to_hostfd(file);

	poll_wait(file, &dev->in.wait, table);
	poll_wait(file, &dev->out.wait, table);
	return hostfd_events(dev);
}

static const struct file_operations hostfd_fops = {
	.open		= stream_open,
	.read_iter	= hostfd_read_iter,
	.write_iter	= hostfd_write_iter,
	.splice_read	= copy_splice_read,
	.splice_write	= iter_file_splice_write,
	.poll		= hostfd_poll,
	.unlocked_ioctl	= fuse_relay_ioctl,
};

static irqreturn_t hostfd_interrupt(int irq, void *data)
{
	struct hostfd *dev = data;
	__poll_t events = hostfd_events(dev);

	if (events & (EPOLLIN | EPOLLHUP | EPOLLERR))
		wake_up_interruptible_poll(&dev->in.wait, events);
	if (dev->full && (events & (EPOLLOUT | EPOLLHUP | EPOLLERR)))
		wake_up_interruptible_poll(&dev->out.wait, events);

	/* Interrupt the host process that runs user code, or it runs until the next tick. */
	if (need_resched() && current->mm)
		os_alarm_process(current->mm->context.id.pid);
	return IRQ_HANDLED;
}

static int __init hostfd_add(unsigned int index)
{
	struct hostfd *dev;
	int in_irq, out_irq, err;

	err = os_set_exec_close(fds[index]);
	if (err)
		return err;

	dev = kzalloc(sizeof(*dev), GFP_KERNEL);
	if (!dev)
		return -ENOMEM;

	dev->fd = fds[index];
	mutex_init(&dev->in.lock);
	mutex_init(&dev->out.lock);
	init_waitqueue_head(&dev->in.wait);
	init_waitqueue_head(&dev->out.wait);
	snprintf(dev->name, sizeof(dev->name), "hostfd%c", '0' + index);
	dev->misc.name = dev->name;
	dev->misc.minor = MISC_DYNAMIC_MINOR;
	dev->misc.fops = &hostfd_fops;

	in_irq = um_request_irq(UM_IRQ_ALLOC, dev->fd, IRQ_READ, hostfd_interrupt, 0, dev->name,
				dev);
	if (in_irq < 0) {
		err = in_irq;
		goto free_dev;
	}
	out_irq = um_request_irq(UM_IRQ_ALLOC, dev->fd, IRQ_WRITE, hostfd_interrupt, 0, dev->name,
				 dev);
	if (out_irq < 0) {
		err = out_irq;
		goto free_in_irq;
	}
	err = misc_register(&dev->misc);
	if (!err)
		return 0;

	um_free_irq(out_irq, dev);
free_in_irq:
	um_free_irq(in_irq, dev);
free_dev:
	kfree(dev);
	return err;
}

static int __init hostfd_init(void)
{
	for (unsigned int i = 0; i < fd_count; i++) {
		int err = hostfd_add(i);

		if (err)
			pr_err("cannot use descriptor %d: %pe\n", fds[i], ERR_PTR(err));
	}
	return 0;
}
device_initcall(hostfd_init);
